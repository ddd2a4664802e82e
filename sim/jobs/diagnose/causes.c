// Decides the order of the experiments that search for a cause.
//
// The environment is tried before the history. A game that reads a clock or rand usually fails
// under rollback as well, but saving more state would not fix it, so that would be misleading
// advice.
#include "diagnose/diagnosis.h"

#include <stdlib.h>

enum {
    SLOW_STEP_MARGIN = 8 // a step that takes this many times longer than in the reference run hangs
};

// That the game used another machine's memory is already known. The experiment shows whether the
// pointer came from a save.
static void blame_foreign_pointer(diagnosis *self) {
    self->cause = "address";
    if (experiment_run(&self->common, (experiment){.factors = FACTORS_ENVIRONMENT}, NULL) ==
        EXPERIMENT_PASSES) {
        explain(self, "A loaded save holds a pointer into another machine's memory.");
        add_evidence(self, "original environments, no save loaded: no %s", self->failure_name);
    }
}

// Removes each factor that the failure doesn't need, starting with the least informative.
static unsigned find_needed(const diagnosis *self) {
    unsigned needed = self->present & ~self->base;
    for (unsigned one = FACTOR_BEFORE_MATCH; one; one >>= 1) {
        if (needed & one && reproduces_with(self, needed & ~one)) {
            needed &= ~one;
        }
    }
    return needed;
}

static unsigned find_single_history(const diagnosis *self) {
    for (unsigned one = FACTOR_LOADS; one <= FACTOR_BEFORE_MATCH; one <<= 1) {
        if (one & self->present & ~self->base && reproduces_with(self, one)) {
            return one;
        }
    }
    return 0;
}

static void explain_unrepeatable(const diagnosis *self) {
    explain(self, "Two runs differ even with identical inputs, memory contents, addresses, clocks "
                  "and random numbers.");
    const sandbox_image *image = self->common.image;
    for (size_t i = 0; sandbox_image_hazard(image, i); i++) {
        explain(self, "Possible cause: %s.", sandbox_image_hazard(image, i));
    }
}

// If the game varies between identical runs, no experiment on it can be trusted.
static bool is_repeatable(const diagnosis *self, const experiment_result *original) {
    experiment_result again;
    experiment_run(&self->common, (experiment){.factors = self->present}, &again);
    return experiment_was_cut_short(&self->common) ||
           (again.verdict == original->verdict && again.suspect_hash == original->suspect_hash);
}

static void explain_constant(diagnosis *self, const experiment_result *reference) {
    if (self->common.failure_kind == FINDING_DESYNC) {
        explain_unrepeatable(self);
    } else if (!blame_any_fill(self, reference) && !blame_any_schedule(self, reference) &&
               !(self->base & FACTORS_HISTORY)) {
        explain(self, "The same inputs cause this %s on any machine, even without rollback.",
                self->failure_name);
    }
}

// A refused allocation proves nothing alone, as a game may try for a large block and do without it.
static bool blame_heap_limit(diagnosis *self, const experiment_result *original) {
    experiment setup = {.factors = self->present, .has_larger_heap = true};
    if (!*original->refusal || experiment_run(&self->common, setup, NULL) != EXPERIMENT_PASSES) {
        return false;
    }
    self->cause = "out-of-memory";
    if (!self->names_refusal) {
        explain(self, "%s", original->refusal);
    }
    add_evidence(self, "original environments, larger heap: no %s", self->failure_name);
    return true;
}

// The reference run gets the full timeout, and shows how long the step that hung normally takes.
static experiment_verdict run_reference(diagnosis *self, experiment_result *reference) {
    experiment_context *common = &self->common;
    experiment_run(common, (experiment){.factors = self->base, .has_full_timeout = true},
                   reference);
    uint64_t slow_us = SLOW_STEP_MARGIN * reference->last_step_us;
    if (reference->verdict == EXPERIMENT_PASSES && common->hang_timeout_us &&
        common->hang_timeout_us < slow_us) {
        common->hang_timeout_us = slow_us < budget_call_timeout_us(common->run) ? slow_us : 0;
    }
    return reference->verdict;
}

void find_cause(diagnosis *self, const experiment_result *original) {
    if (original->used_foreign_pointer) {
        blame_foreign_pointer(self);
        return;
    }
    if (!is_repeatable(self, original)) {
        explain_unrepeatable(self);
        return;
    }
    if (blame_heap_limit(self, original)) {
        return;
    }
    experiment_result reference;
    if (run_reference(self, &reference) == EXPERIMENT_REPRODUCES) {
        explain_constant(self, &reference);
        return;
    }
    if (blame_environment(self, FACTORS_ENVIRONMENT, 0)) {
        return;
    }
    unsigned needed = reference.verdict == EXPERIMENT_PASSES ? find_single_history(self) : 0;
    needed = needed ? needed : find_needed(self);
    if (experiment_was_cut_short(&self->common)) {
        return;
    }
    if (needed & FACTORS_ENVIRONMENT) {
        // Other factors can shift a schedule, but they then matter only through the race.
        unsigned first = needed & FACTOR_SCHEDULE ? FACTOR_SCHEDULE : needed & -needed;
        blame_environment(self, first, needed & ~first);
    } else if (needed && reference.verdict == EXPERIMENT_PASSES) {
        blame_history(self, needed);
    }
}
