// Looks for a finding in a trace's steps, then in an adapter's saves, and then in its plan.
#include "replay/judge.h"

#include "cluster/cluster.h"
#include "model/failure_signature.h"
#include "replay/paired_saves.h"
#include "savediff/save_recorder.h"
#include "savediff/savediff.h"

#include <stdlib.h>
#include <string.h>

static bool same_text(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

typedef struct judge_context {
    saved_run *run;
    sandbox_image *image;
    replay_verdict *verdict;
} judge_context;

static bool compare_with(const judge_context *self, const run_options *options, char **error) {
    replay_verdict *verdict = self->verdict;
    replay_verdict_clear(verdict);
    self->run->options = *options;
    bool is_played = replay_compare(self->run, self->image, verdict, error);
    for (size_t i = 0; i < options->ignored_count; i++) {
        *ARRAY_PUSH(&verdict->ignored) = must_copy(options->ignored[i]);
    }
    self->run->options.ignored = (const char *const *)verdict->ignored.items;
    return is_played;
}

static bool attempt(void *context, const run_options *options, outcome *result, char **error) {
    const judge_context *self = context;
    const outcome *compared = &self->verdict->result;
    // An attempt that only records saves must not overwrite the real verdict.
    replay_verdict unused = {0};
    judge_context recording = {&(saved_run){0}, self->image, &unused};
    *recording.run = *self->run;
    self = save_recorder_is_recording(options->recorder) ? &recording : self;
    bool is_played = compare_with(self, options, error);
    if (is_played && self->verdict->is_adapter &&
        (self == &recording || (!compared->compares_saves && !compared->findings.count))) {
        paired_saves_compare(self->run, self->image, self->verdict->history);
    }
    self->run->options.recorder = NULL;
    self->run->options.save_changers = NULL;
    self->run->options.call_log = NULL;
    result->compares_saves = compared->compares_saves;
    if (compared->findings.count) {
        outcome_add_finding(result, compared->findings.items);
    }
    replay_verdict_clear(&unused);
    return is_played;
}

static bool judge_saves(judge_context *self, const run_options *recorded, char **error) {
    outcome result = {0};
    bool is_valid = savediff_run(attempt, self, recorded, &result, error);
    for (size_t i = 0; i < result.warnings.count; i++) {
        outcome_warn(&self->verdict->result, "%s", result.warnings.items[i]);
    }
    outcome_clear(&result);
    return is_valid;
}

static bool is_same_build(const judge_context *self) {
    char *build = build_id_of(self->image);
    bool is_same = strcmp(build, rtk_trace_get_info(self->run->trace)->build) == 0;
    free(build);
    return is_same;
}

// The recorded steps end where a difference began, and only the plan continues until it affects
// play. If the steps show a difference in the same field, their finding is preferred, because it
// can be diagnosed.
static bool judge_plan(judge_context *self, const run_options *recorded, bool *by_plan,
                       char **error) {
    outcome rerun = {0};
    bool is_valid =
        cluster_run_plan(self->image, recorded, &self->run->metadata.steps, &rerun, error);
    const finding *found = rerun.findings.items;
    outcome *result = &self->verdict->result;
    if (rerun.findings.count && same_failure(&self->run->metadata.found, found, SAME_KIND)) {
        is_valid = !self->verdict->is_adapter || compare_with(self, recorded, error);
        *by_plan =
            !result->findings.count || !same_text(result->findings.items->field, found->field);
    }
    if (*by_plan) {
        outcome_clear(result);
        outcome_add_finding(result, found);
    }
    outcome_clear(&rerun);
    return is_valid;
}

// The differences that the recorded run found harmless are valid only for its own build, because
// another build may lay out its saves differently.
bool judge_trace(saved_run *run, sandbox_image *image, replay_verdict *verdict, bool *by_plan,
                 char **error) {
    const run_options recorded = run->options;
    const run_metadata *metadata = &run->metadata;
    judge_context self = {run, image, verdict};
    *by_plan = false;
    if (!compare_with(&self, &recorded, error)) {
        return false;
    }
    bool as_recorded = verdict->as_recorded;
    bool recurs = verdict->result.findings.count && metadata->has_finding && is_same_build(&self);
    if (verdict->is_adapter && !recurs && !judge_saves(&self, &recorded, error)) {
        return false;
    }
    verdict->as_recorded = as_recorded;
    return verdict->result.findings.count || !metadata->has_finding || !metadata->has_plan ||
           judge_plan(&self, &recorded, by_plan, error);
}
