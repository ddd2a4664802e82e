// Runs an experiment in a subprocess, and charges its time to the diagnosis's budget.
#include "diagnose/budget.h"

#include "base/subprocess.h"

#include <string.h>

enum {
    FALLBACK_TIMEOUT_US = 10 * 1000 * 1000, // an experiment may hang where the run didn't
    LOADING_ALLOWANCE_US = 10 * 1000 * 1000,
    // Few diagnoses need more experiments than this, so a slow game gets extra time for them.
    BUDGET_EXPERIMENTS = 64,
    BUDGET_US = 30 * 1000 * 1000,
    MOST_BUDGET_US = 120 * 1000 * 1000,
    BUDGET_US_PER_MIB = 1000 * 1000, // of live heap, which every experiment builds twice
};

uint64_t budget_call_timeout_us(const saved_run *run) {
    return run->options.timeout_us ? run->options.timeout_us : FALLBACK_TIMEOUT_US;
}

diagnosis_budget budget_for(const saved_run *run) {
    return (diagnosis_budget){.silence_limit_us =
                                  2 * budget_call_timeout_us(run) + LOADING_ALLOWANCE_US};
}

bool budget_allows_another(diagnosis_budget *budget) {
    uint64_t most_us = budget->count < BUDGET_EXPERIMENTS ? MOST_BUDGET_US : BUDGET_US;
    most_us += (budget->heap_bytes >> 20) * BUDGET_US_PER_MIB;
    bool is_over = budget->is_enforced && (budget->was_killed || budget->spent_us >= most_us);
    budget->is_exhausted |= is_over;
    return !is_over;
}

typedef struct experiment_call {
    void (*work)(const void *context, void *result);
    const void *context;
    void *result;
    size_t result_size;
} experiment_call;

static void run_and_reply(void *context, FILE *reply) {
    const experiment_call *call = context;
    call->work(call->context, call->result);
    fwrite(call->result, 1, call->result_size, reply);
}

bool run_in_subprocess(void (*work)(const void *context, void *result), const void *context,
                       void *result, size_t result_size, diagnosis_budget *budget) {
    memset(result, 0, result_size);
    const subprocess_desc child = {.run = run_and_reply,
                                   .context =
                                       &(experiment_call){work, context, result, result_size},
                                   .silence_limit_us = budget->silence_limit_us};
    subprocess_result ended;
    if (!subprocess_run(&child, &ended)) {
        budget->was_killed = true;
        return false;
    }
    budget->spent_us += ended.busy_time_us;
    budget->count++;
    bool has_result = ended.reply && ended.reply_size == result_size;
    if (has_result) {
        memcpy(result, ended.reply, result_size);
    } else {
        budget->was_killed |=
            ended.stalled == STALL_SUSPENDED || subprocess_was_killed_from_outside(&ended);
    }
    subprocess_result_clear(&ended);
    return has_result;
}
