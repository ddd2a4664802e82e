// Finds the step that fails, to which the slower probes then keep.
#include "diagnose/memory_runner.h"

static uint64_t *last_runs; // for each tick, the number of the latest step that ran it

void window_probe_open(const runner *run) {
    if (!run->control) {
        last_runs = must_allocate(run->tick_count + 1, sizeof *last_runs);
    }
}

void window_probe_before_step(const runner *run) {
    bool is_tick = run->step->kind == RTK_STEP_TICK || run->step->kind == RTK_STEP_START;
    if (run->is_own && is_tick && tick_state_at(run, run->step->tick)) {
        last_runs[run->step->tick - run->first_tick] = run->step_number;
    }
}

// If there is no desync, it gives the step of the experiment's own tick.
void window_probe_conclude(const runner *suspect) {
    experiment_result *result = suspect->result;
    uint32_t tick = result->verdict == EXPERIMENT_PASSES ? suspect->setup->tick : result->tick;
    bool is_desync = suspect->common->failure_kind == FINDING_DESYNC;
    uint64_t step = is_desync && tick_state_at(suspect, tick)
                        ? last_runs[tick - suspect->first_tick]
                        : suspect->step_number;
    result->memory.window = (step_window){step, step, .tick = tick};
}
