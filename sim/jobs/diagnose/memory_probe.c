// Passes the events of a run to the instrument that its memory probe needs.
#include "diagnose/memory_runner.h"

static bool is_for_window(const runner *run) {
    return run->setup->memory.kind == PROBE_STEPS;
}

static bool is_for_heap(const runner *run) {
    return run->setup->memory.kind == PROBE_HEAP_UNSET ||
           run->setup->memory.kind == PROBE_HEAP_MISUSE;
}

static bool is_for_steps(const runner *run) {
    return run->setup->memory.kind >= PROBE_STACK_FILL;
}

void memory_probe_open(runner *run) {
    if (is_for_window(run)) {
        window_probe_open(run);
    } else if (is_for_heap(run)) {
        heap_probe_open(run);
    } else if (is_for_steps(run)) {
        step_probe_open();
    }
}

void memory_probe_before_step(runner *run) {
    run->step_number++;
    if (is_for_window(run)) {
        window_probe_before_step(run);
    } else if (is_for_heap(run)) {
        heap_probe_before_step(run);
    } else if (is_for_steps(run)) {
        step_probe_before_step(run);
    }
}

void memory_probe_close(const runner *run) {
    if (!run->box) {
        return;
    }
    run->result->memory.has_run = run->control;
    if (is_for_heap(run)) {
        heap_probe_close(run);
    } else if (is_for_steps(run)) {
        step_probe_close(run);
    }
}

void memory_probe_conclude(const runner *suspect) {
    if (suspect->box && suspect->setup->memory.kind == PROBE_STEPS) {
        window_probe_conclude(suspect);
    }
}
