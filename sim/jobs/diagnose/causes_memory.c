// Looks behind the cause that has been found for a misuse of memory.
//
// A read of freed or neighbouring memory first shows as whatever that memory happens to hold: an
// address, a time, or state that frames write. So each cause is checked for it.
#include "diagnose/memory_search.h"

#include <string.h>

enum {
    EARLIER_STEPS = 12, // before the failing one: the frames and loads since the last tick
};

// Sets the window of the probe. Returns false if the failure doesn't happen.
static bool find_failing_step(const diagnosis *self, experiment *setup) {
    experiment_result found;
    setup->memory.kind = PROBE_STEPS;
    setup->find_earlier = true;
    setup->only = self->early_fields;
    experiment_run(&self->common, *setup, &found);
    setup->memory.window = found.memory.window;
    return found.verdict == EXPERIMENT_REPRODUCES && found.memory.window.last;
}

static void extend_window(step_window *window, uint64_t steps) {
    window->first = window->last > steps ? window->last - steps : 1;
}

static bool has_cause(const diagnosis *self, const char *cause) {
    return self->cause && strcmp(self->cause, cause) == 0;
}

static bool may_hide_misuse(const diagnosis *self) {
    finding_kind kind = self->common.failure_kind;
    return kind != FINDING_HANG && (kind != FINDING_DESYNC || self->needed_factors) &&
           !has_cause(self, "out-of-memory") && !has_cause(self, "float-environment") &&
           !has_cause(self, "threads") && !experiment_was_cut_short(&self->common);
}

// A failure on every machine has no needed factors, and may be due to either fill.
static bool blame_fill(const memory_search *search, bool *has_tried_stack) {
    const diagnosis *self = search->diagnosis;
    const sandbox_environment *suspect = &self->common.suspect_environment;
    const sandbox_environment *control = &self->common.control_environment;
    sandbox_environment other =
        sandbox_environment_from_seed(self->common.run->metadata.seed + 1, 1);
    const uint8_t heap_fills[] = {suspect->heap_fill, control->heap_fill, other.heap_fill};
    const uint8_t stack_fills[] = {suspect->stack_fill, control->stack_fill, other.stack_fill};
    unsigned factors = self->needed_factors ? self->needed_factors : FACTORS_ENVIRONMENT;
    if (factors & FACTOR_HEAP_FILL && blame_unset_heap(*search, heap_fills, sizeof heap_fills)) {
        return true;
    }
    *has_tried_stack = factors & FACTOR_STACK_FILL;
    return *has_tried_stack && blame_stack_fill(*search, stack_fills, sizeof stack_fills);
}

void blame_memory(diagnosis *self) {
    if (!may_hide_misuse(self)) {
        return;
    }
    memory_search search = {self, .setup = {.factors = self->base | self->needed_factors}};
    if (!find_failing_step(self, &search.setup)) {
        search.setup = (experiment){.factors = self->present};
        if (!find_failing_step(self, &search.setup)) {
            return;
        }
    }
    step_window *window = &search.setup.memory.window;
    window->max_instructions = CHECKED_INSTRUCTIONS;
    memory_search wider = search;
    extend_window(&wider.setup.memory.window, EARLIER_STEPS);
    wider.setup.memory.window.changed = self->changed_step;
    bool reads_unset = false, has_tried_stack = false;
    if (blame_heap_misuse(search) || blame_bounds(wider, &reads_unset) ||
        (has_cause(self, "uninitialized") && blame_fill(&search, &has_tried_stack))) {
        return;
    }
    // Each callback gets a fresh stack, so a machine's history leaves nothing there.
    bool is_history = self->needed_factors && !(self->needed_factors & FACTORS_ENVIRONMENT);
    if (reads_unset && !has_tried_stack && !is_history) {
        blame_stale_stack(search);
    }
}

// A system's own variables may hold what the harness left there, which differs in a replay.
bool blame_unrepeated_stack(diagnosis *self, uint32_t tick) {
    memory_search search = {self, .setup = {.tick = tick}};
    step_window *window = &search.setup.memory.window;
    if (!self->common.control.steps.count || find_failing_step(self, &search.setup) ||
        !window->last) {
        return false;
    }
    window->max_instructions = CHECKED_INSTRUCTIONS;
    return blame_any_unset_read(search);
}
