// Reproduces a failure, searches for its origin and its cause, and writes them into the finding.
#include "diagnose/diagnosis.h"

#include <stdlib.h>
#include <string.h>

static void write_fault(FILE *out, const experiment_result *original, finding *found) {
    size_t length = found->detail ? strlen(found->detail) : 0;
    fprintf(out, "%.*s", (int)(length && found->detail[length - 1] == '\n' ? length - 1 : length),
            length ? found->detail : "");
    // Of an adapter's callbacks, the runtime reports only `advance` as running code.
    if (original->is_adapter && !found->system && *original->fault_code) {
        replace_text(&found->system, original->fault_code);
    }
    if (!found->has_tick && original->has_tick) {
        found->has_tick = true;
        found->tick = original->tick;
    }
}

static void explain_no_cause(const diagnosis *self, const experiment_result *original) {
    if (original->verdict != EXPERIMENT_REPRODUCES) {
        explain(self,
                "The %s doesn't happen again when this machine's steps are replayed, so its cause "
                "is unknown.",
                self->failure_name);
    } else if (self->common.failure_kind == FINDING_DESYNC && ftell(self->explanation) == 0) {
        explain(self, "No experiment found the cause. They varied uninitialized memory, the clock, "
                      "random numbers, addresses, loads, rollbacks, frames and earlier matches.");
    }
}

// A run takes more snapshots than its trace records, so a replay may not reproduce a desync that
// they cause. The desync may be as small as two saves of one tick that differ.
bool blame_unrecorded_snapshots(diagnosis *self) {
    if (!self->common.control.steps.count || reproduces_with(self, 0)) {
        return false;
    }
    if (blame_extra_calls(self)) {
        return true;
    }
    self->common.snapshots_after_tick = true;
    return blame_extra_calls(self);
}

// Plays the machine unchanged beside a reference run. Returns false if it doesn't fail.
static bool reproduce(diagnosis *self, experiment_result *original) {
    experiment setup = {.factors = self->present, .find_refusal = true};
    if (experiment_run(&self->common, setup, original) != EXPERIMENT_PASSES) {
        return original->verdict == EXPERIMENT_REPRODUCES;
    }
    if (self->at->other_is_reference) {
        // The reference run had the server's timing, and other timing may hide what the clocks
        // caused.
        self->common.has_same_timing = true;
    } else if (self->at->other_side && self->at->other_machine == self->at->machine) {
        // In a program that both hosts and plays, the server's side may be the one that diverged.
        step_list_clear(&self->common.control);
        step_list_clear(&self->common.suspect);
        self->at->side = self->at->other_side;
        self->at->step = self->at->other_step;
        diagnosis_set_up(self);
    } else {
        return false;
    }
    setup.factors = self->present;
    return experiment_run(&self->common, setup, original) == EXPERIMENT_REPRODUCES;
}

// A joiner may diverge in the ticks that it catches up on, which can be examined only as steps of
// their own. They are no longer replays then, so the failure may go away.
static void expose_missed_ticks(diagnosis *self, experiment_result *original) {
    experiment_context *common = &self->common;
    if (!original->is_lockstep || !(self->present & FACTOR_LOADS) || !common->control.steps.count) {
        return;
    }
    step_list unused = common->suspect;
    common->suspect = step_list_with_missed_ticks(&unused, &common->control);
    experiment_result again;
    experiment setup = {.factors = self->present, .find_refusal = true};
    if (experiment_run(common, setup, &again) == EXPERIMENT_REPRODUCES) {
        *original = again;
        common->suspect.owned = unused.owned;
    } else {
        step_list expanded = common->suspect;
        common->suspect = unused;
        unused = expanded;
    }
    free(unused.steps.items);
}

// With the short timeout, a slow call may have been mistaken for the hang. The search is then
// repeated with the run's own timeout.
static void search_for_cause(diagnosis *self, const experiment_result *original) {
    experiment_context *common = &self->common;
    common->budget->heap_bytes = original->heap_bytes;
    common->budget->is_enforced = true;
    find_cause(self, original);
    if (!original->used_foreign_pointer) {
        blame_memory(self);
        explain_addresses(self);
    }
    common->budget->is_enforced = false;
    experiment confirming = {.factors = self->base | self->needed_factors,
                             .has_full_timeout = true};
    if (common->hang_timeout_us && self->needed_factors &&
        experiment_run(common, confirming, NULL) != EXPERIMENT_REPRODUCES) {
        rewind(self->explanation);
        rewind(self->evidence);
        self->cause = NULL;
        self->needed_factors = 0;
        *self->system = '\0';
        common->hang_timeout_us = 0;
        search_for_cause(self, original);
    }
}

void investigate(diagnosis *self, finding *found) {
    char *opening;
    size_t size;
    FILE *out = must_have(open_memstream(&opening, &size));
    diagnosis_open_texts(self);
    bool is_desync = found->kind == FINDING_DESYNC;
    experiment_result original, origin = {0};
    if (reproduce(self, &original)) {
        expose_missed_ticks(self, &original);
        if (is_desync) {
            experiment setup = {self->present, .tick = original.tick, .find_writer = true};
            experiment_run(&self->common, setup, &origin);
            origin.tick = original.tick;
            self->early_fields =
                origin.differed_before && !origin.has_own_hash ? &origin.fields : NULL;
        }
        search_for_cause(self, &original);
    } else if (is_desync && original.verdict == EXPERIMENT_PASSES &&
               !(original.is_adapter && blame_unrecorded_snapshots(self))) {
        blame_unrepeated_stack(self, self->at->tick);
    }
    if (is_desync) {
        write_origin(out, self, &original, &origin, found);
    } else {
        write_fault(out, &original, found);
    }
    if (self->common.budget->was_killed) {
        explain(self, "The experiments are incomplete, because the system killed or refused a "
                      "process for one. The computer may be out of memory.");
    } else if (self->common.budget->is_exhausted) {
        explain(self, "The experiments are incomplete, because they used up their processor time.");
    } else if (!self->cause) {
        explain_no_cause(self, &original);
    }
    fclose(out);
    replace_text(&found->cause, is_desync ? "unknown" : NULL);
    diagnosis_write(self, opening, found);
    free(opening);
}
