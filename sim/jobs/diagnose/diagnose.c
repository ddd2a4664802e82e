// Replays a finding's trace to locate the failing step, and starts the diagnosis there.
#include "diagnose/diagnose.h"

#include "diagnose/diagnosis.h"

#include <stdlib.h>
#include <string.h>

enum {
    // Without this, each experiment on a hang would last for the run's whole timeout. The cause is
    // confirmed with the full timeout afterwards.
    SHORT_TIMEOUT_US = 200 * 1000
};

static bool is_about_game_code(const finding *found) {
    if (found->cause && strcmp(found->cause, "unknown") != 0) {
        return false;
    }
    return found->kind == FINDING_INVARIANT ? found->check && strcmp(found->check, "game") == 0
                                            : found->kind != FINDING_EXPECTATION;
}

static bool has_in_detail(const finding *found, const char *text) {
    return found->detail && strstr(found->detail, text);
}

static uint64_t short_timeout_us(const saved_run *run, const finding *found) {
    bool is_shorter = found->kind == FINDING_HANG && SHORT_TIMEOUT_US < budget_call_timeout_us(run);
    return is_shorter ? SHORT_TIMEOUT_US : 0;
}

static void diagnose_within(const saved_run *run, sandbox_image *image, replay_divergence *at,
                            finding *found, diagnosis_budget *budget) {
    if (!is_about_game_code(found) || at->machine >= run->metadata.environment.count) {
        return;
    }
    diagnosis self = {{run, image, found->kind, .field = found->field, .budget = budget,
                       .hang_timeout_us = short_timeout_us(run, found)},
                      .at = at,
                      .names_refusal = has_in_detail(found, SANDBOX_OUT_OF_HEAP) ||
                                       has_in_detail(found, SANDBOX_REQUEST_TOO_LARGE)};
    diagnosis_set_up(&self);
    if (self.common.suspect.steps.count) {
        investigate(&self, found);
    }
    step_list_clear(&self.common.control);
    step_list_clear(&self.common.suspect);
}

void diagnose_at(const saved_run *run, sandbox_image *image, replay_divergence *at,
                 finding *found) {
    diagnosis_budget budget = budget_for(run);
    diagnose_within(run, image, at, found, &budget);
}

// ---- A finding of the recorded run

typedef struct recurrence {
    bool is_played, has_finding;
    finding_kind kind;
    replay_divergence at;
    char check[NAME_TEXT_BYTES], system[NAME_TEXT_BYTES], machine[LONG_TEXT_BYTES],
        message[LONG_TEXT_BYTES], code[NAME_TEXT_BYTES], subject[LONG_TEXT_BYTES];
} recurrence;

static void find_recurrence(const void *context, void *result) {
    const experiment_context *common = context;
    recurrence *again = result;
    saved_run shortened = *common->run;
    shortened.options.timeout_us =
        common->hang_timeout_us ? common->hang_timeout_us : budget_call_timeout_us(common->run);
    static replay_verdict verdict;
    char *error = NULL;
    again->is_played = replay_compare(&shortened, common->image, &verdict, &error);
    free(error);
    if (again->is_played && verdict.result.findings.count) {
        const finding *first = verdict.result.findings.items;
        *again = (recurrence){true, true, first->kind, .at = verdict.at};
        FORMAT_INTO(again->check, "%s", first->check ? first->check : "");
        FORMAT_INTO(again->machine, "%s", first->machine ? first->machine : "");
        FORMAT_INTO(again->system, "%s", first->system ? first->system : "");
        FORMAT_INTO(again->code, "%s", first->code ? first->code : "");
        FORMAT_INTO(again->subject, "%s", first->subject ? first->subject : "");
        FORMAT_INTO(again->message, "%s", first->message);
    }
}

static bool is_last_step(const saved_run *run, const replay_divergence *at) {
    rtk_trace_cursor *cursor = must_have(rtk_trace_cursor_create(run->trace));
    bool is_last = true;
    for (const rtk_step *step; is_last && (step = rtk_trace_next(cursor));) {
        is_last = step->machine != at->machine || step->index <= at->step;
    }
    rtk_trace_cursor_destroy(cursor);
    return is_last;
}

// A machine takes no step after a hang. So if the short timeout ends an earlier step, that step was
// merely slow, and the replay is repeated with the full timeout.
static bool replay_for_finding(experiment_context *common, const finding *found,
                               recurrence *again) {
    common->hang_timeout_us = short_timeout_us(common->run, found);
    bool is_played =
        run_in_subprocess(find_recurrence, common, again, sizeof *again, common->budget);
    if (!is_played || !common->hang_timeout_us || !again->has_finding ||
        (is_last_step(common->run, &again->at) && found->machine &&
         strcmp(found->machine, again->machine) == 0)) {
        return is_played;
    }
    common->hang_timeout_us = 0;
    return run_in_subprocess(find_recurrence, common, again, sizeof *again, common->budget);
}

// Handles a desync that the replay doesn't reproduce. The machine's ticks can still be used for
// experiments.
static void diagnose_unrepeated(const saved_run *run, sandbox_image *image, finding *found,
                                diagnosis_budget *budget) {
    replay_divergence at = {.tick = (uint32_t)found->tick, .step = UINT64_MAX};
    uint32_t count = rtk_trace_get_info(run->trace)->machine_count;
    while (found->machine && at.machine < count &&
           strcmp(rtk_trace_machine_name(run->trace, at.machine), found->machine) != 0) {
        at.machine++;
    }
    diagnosis self = {{run, image, found->kind, .budget = budget}, .at = &at};
    if (found->machine && at.machine < run->metadata.environment.count) {
        diagnosis_set_up(&self);
    }
    diagnosis_open_texts(&self);
    if (!blame_unrecorded_snapshots(&self) && !blame_unrepeated_stack(&self, at.tick)) {
        explain(
            &self,
            "The machines agree when the trace is replayed, so no experiment can find the cause.");
    }
    diagnosis_write(&self, found->detail, found);
    step_list_clear(&self.common.control);
    step_list_clear(&self.common.suspect);
}

void diagnose(const saved_run *run, sandbox_image *image, finding *found) {
    diagnosis_budget budget = budget_for(run);
    experiment_context common = {run, image, found->kind, .budget = &budget};
    recurrence again;
    if (!is_about_game_code(found) || !replay_for_finding(&common, found, &again)) {
        return;
    }
    bool is_desync = found->kind == FINDING_DESYNC;
    if (is_desync && again.is_played && !again.has_finding) {
        diagnose_unrepeated(run, image, found, &budget);
    }
    // The checks save more often than a replay does, so a leak in `save` may exhaust the heap only
    // in the original run. The allocation was refused in the call that failed, which is evidence
    // enough.
    if (!again.has_finding && has_in_detail(found, SANDBOX_OUT_OF_HEAP)) {
        replace_text(&found->cause, "out-of-memory");
    }
    if (!again.has_finding || again.kind != found->kind) {
        return;
    }
    if (is_desync) {
        found->tick = again.at.tick;
        replace_text(&found->check, again.check);
        replace_text(&found->machine, again.machine);
        replace_text(&found->message, again.message);
        replace_text(&found->code, *again.code ? again.code : NULL);
        replace_text(&found->subject, again.subject);
    }
    // A replay may meet the same fault sooner, on another machine.
    if ((found->machine && strcmp(found->machine, again.machine) == 0) ||
        (found->system && strcmp(found->system, again.system) == 0)) {
        diagnose_within(run, image, &again.at, found, &budget);
    }
}

void diagnose_outcome(outcome *result) {
    finding *found = result->findings.count ? result->findings.items : NULL;
    if (!found || !found->trace || !is_about_game_code(found)) {
        return;
    }
    char *error = NULL;
    saved_run *run = saved_run_open(found->trace, &error);
    sandbox_image *image = run ? saved_run_load_game(run, NULL, &error) : NULL;
    if (image) {
        diagnose(run, image, found);
    } else if (found->kind == FINDING_DESYNC) {
        outcome_warn(result, "the finding has no diagnosis: %s", error);
    }
    free(error);
    sandbox_image_free(image);
    saved_run_close(run);
}
