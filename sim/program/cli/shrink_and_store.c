// Connects the shrinker to the command line's options and to the results database.
#include "cli/shrink_and_store.h"

#include "base/reply.h"
#include "base/wall_clock.h"
#include "cli/results.h"

#include <stdlib.h>

static char *store_scenario(const char *out, const shrunk_trace *shrunk) {
    const saved_run *original = shrunk->original;
    const char *scenario =
        original->metadata.scenario ? original->metadata.scenario : original->path;
    char *id =
        record_stable_id(&(run_record){.scenario = scenario}, shrunk->diagnosed.findings.items);
    char *error =
        results_add_shrunk(out, (shrunk_record){.stable_id = id,
                                                .trace = original->path,
                                                .path = shrunk->path,
                                                .actions = shrunk->actions,
                                                .original_actions = shrunk->original_actions,
                                                .ticks = shrunk->verified.figures.ticks});
    free(id);
    return error;
}

shrunk_trace shrink_and_store(const arguments *given, const char *trace_path, size_t workers,
                              uint64_t budget_us) {
    shrunk_trace shrunk =
        shrink_trace(&(shrink_request){.trace_path = trace_path,
                                       .game = given->game,
                                       .scenario_path = given->write,
                                       .out_dir = given->out,
                                       .workers = workers,
                                       .budget_us = budget_us,
                                       .timeout_us = arguments_timeout_override(given),
                                       .silence_limit_us = arguments_silence_limit_us(given)});
    if (shrunk_trace_is_written(&shrunk)) {
        shrunk.error = store_scenario(given->out, &shrunk);
    }
    return shrunk;
}

// ---- Several traces

enum {
    MAX_BUDGET_PER_TRACE_US = 5000000
};

typedef struct shrinking {
    const arguments *given;
    const file_list *traces;
    uint64_t deadline_us;
    size_t written;
} shrinking;

static void shrink_one(void *context, uint64_t job, FILE *reply) {
    const shrinking *self = context;
    uint64_t now_us = wall_clock_us();
    shrunk_trace shrunk = {0};
    if (now_us < self->deadline_us) {
        uint64_t left_us = self->deadline_us - now_us;
        shrunk =
            shrink_and_store(self->given, self->traces->items[job], 1,
                             left_us < MAX_BUDGET_PER_TRACE_US ? left_us : MAX_BUDGET_PER_TRACE_US);
    }
    reply_write_number(reply, shrunk_trace_is_written(&shrunk));
    shrunk_trace_clear(&shrunk);
}

static bool has_time_left(void *context, const job_result *done) {
    (void)done;
    return wall_clock_us() < ((const shrinking *)context)->deadline_us;
}

static void count_written(void *context, const job_result *done) {
    shrinking *self = context;
    self->written += reply_read_number(&(reply_reader){done->reply, done->reply_size, false}) == 1;
}

pool_end shrink_and_store_all(const arguments *given, const file_list *traces, uint64_t budget_us,
                              size_t *count) {
    shrinking self = {.given = given, .traces = traces, .deadline_us = wall_clock_us() + budget_us};
    // This pool needs no silence limit, because the shrinker's own workers have one.
    pool_end end = pool_run(&(pool_desc){.job_count = traces->count,
                                         .workers = given->jobs,
                                         .context = &self,
                                         .work = shrink_one,
                                         .finished = has_time_left,
                                         .in_order = count_written});
    *count = self.written;
    return end;
}
