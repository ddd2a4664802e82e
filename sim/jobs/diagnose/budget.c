// Runs an experiment in a subprocess, and charges its time to the diagnosis's budget.
#include "base/subprocess.h"
#include "diagnose/trial.h"

#include <string.h>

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
                       void *result, size_t result_size, trial_budget *budget) {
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
