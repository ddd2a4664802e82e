// Plays an experiment's two runs, one after the other, and compares them.
#include "base/digest.h"
#include "diagnose/runner.h"

static bool same_mode(sandbox_float_mode a, sandbox_float_mode b) {
    return a.mxcsr == b.mxcsr && a.x87 == b.x87;
}

static void compare(const runner *suspect) {
    experiment_result *result = suspect->result;
    bool has_diverged = false, differs = false;
    uint32_t diverged_at = 0;
    for (uint32_t i = 0; i < suspect->tick_count; i++) {
        const tick_state *ours = &suspect->ticks[i], *theirs = &suspect->control->ticks[i];
        if (ours->mode.mxcsr && theirs->mode.mxcsr && !same_mode(ours->mode, theirs->mode)) {
            result->float_modes_differ = true;
            result->suspect_mode = ours->mode;
        }
        if (!ours->is_known || !theirs->is_known) {
            continue;
        }
        result->suspect_hash = digest_number(result->suspect_hash, ours->hash);
        if (!differs) {
            differs = ours->hash != theirs->hash;
            diverged_at = has_diverged ? diverged_at : suspect->first_tick + i;
            has_diverged = ours->digest != theirs->digest;
        }
    }
    if (suspect->common->failure_kind == FINDING_DESYNC) {
        result->verdict = differs ? EXPERIMENT_REPRODUCES : EXPERIMENT_PASSES;
        result->tick = diverged_at;
    }
}

static void compare_fault(const runner *suspect, bool succeeded) {
    experiment_result *result = suspect->result;
    const sandbox_fault *fault = suspect->box ? sandbox_last_fault(suspect->box) : NULL;
    if (fault) {
        FORMAT_INTO(result->fault, "%s", fault->message);
        result->used_foreign_pointer = fault->kind == SANDBOX_FAULT_FOREIGN_POINTER;
    }
    result->verdict = playback_verdict(suspect, succeeded);
}

typedef struct experiment_job {
    const experiment_context *common;
    const experiment *setup;
} experiment_job;

static void run_both(const void *context, void *result) {
    const experiment_context *common = ((const experiment_job *)context)->common;
    static runner control, suspect;
    control = (runner){common, ((const experiment_job *)context)->setup, .result = result};
    bool control_succeeded = playback_run_control(&control);
    suspect = runner_for_suspect(&control);
    bool has_history = control.setup->factors & FACTORS_HISTORY;
    bool succeeded = playback_run(&suspect, has_history ? &common->suspect : &common->control);
    compare_fault(&suspect, succeeded);
    if (common->failure_kind == FINDING_DESYNC && (!control_succeeded || !succeeded)) {
        suspect.result->verdict = EXPERIMENT_INCONCLUSIVE;
        return;
    }
    compare(&suspect);
    variables_conclude(&suspect);
    fields_conclude(&suspect);
    memory_probe_conclude(&suspect);
}

experiment_verdict experiment_run(const experiment_context *common, experiment setup,
                                  experiment_result *result) {
    experiment_result unwanted;
    result = result ? result : &unwanted;
    if (!budget_allows_another(common->budget)) {
        *result = (experiment_result){.verdict = EXPERIMENT_INCONCLUSIVE};
    } else {
        run_in_subprocess(run_both, &(experiment_job){common, &setup}, result, sizeof *result,
                          common->budget);
    }
    return result->verdict;
}

bool experiment_was_cut_short(const experiment_context *common) {
    return common->budget->is_exhausted || common->budget->was_killed;
}
