// What retick replay does with a trace, beside comparing its machines.
#include "replay/judge.h"

#include "cluster/cluster.h"
#include "model/failure_signature.h"
#include "replay/paired_saves.h"
#include "savediff/save_recorder.h"

#include <stdlib.h>
#include <string.h>

static bool same_text(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

typedef struct judging {
    saved_run *run;
    sandbox_image *image;
    replay_verdict *verdict;
} judging;

static bool compare_with(const judging *self, const run_options *options, char **error) {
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
    const judging *self = context;
    const outcome *compared = &self->verdict->result;
    // The verdict that counts must outlast the attempt that only records.
    replay_verdict unused = {0};
    judging recording = {&(saved_run){0}, self->image, &unused};
    *recording.run = *self->run;
    self = save_recorder_is_recording(options->recorder) ? &recording : self;
    bool is_played = compare_with(self, options, error);
    if (is_played && self->verdict->is_adapter &&
        (self == &recording || (!compared->compares_saves && !compared->findings.count))) {
        paired_saves_show(self->run, self->image, self->verdict->history);
    }
    self->run->options.recorder = NULL;
    self->run->options.save_changers = NULL;
    result->compares_saves = compared->compares_saves;
    if (compared->findings.count) {
        outcome_add_finding(result, compared->findings.items);
    }
    replay_verdict_clear(&unused);
    return is_played;
}

static bool judge_afresh(judging *self, const run_options *recorded, char **error) {
    outcome result = {0};
    bool is_valid = savediff_run(attempt, self, recorded, &result, error);
    for (size_t i = 0; i < result.warnings.count; i++) {
        outcome_warn(&self->verdict->result, "%s", result.warnings.items[i]);
    }
    outcome_clear(&result);
    return is_valid;
}

static bool is_same_build(const judging *self) {
    char *build = build_id_of(self->image);
    bool is_same = strcmp(build, rtk_trace_get_info(self->run->trace)->build) == 0;
    free(build);
    return is_same;
}

// The steps end where a difference began, and only the plan goes on to where it affects play. If
// the steps show the same field, that finding is taken, since it can be diagnosed.
static bool judge_plan(judging *self, const run_options *recorded, bool *by_plan, char **error) {
    outcome again = {0};
    bool is_valid = cluster_run_plan(self->image, recorded, &self->run->facts.steps, &again, error);
    const finding *found = again.findings.items;
    outcome *result = &self->verdict->result;
    if (again.findings.count && same_failure(&self->run->facts.found, found, SAME_KIND)) {
        is_valid = !self->verdict->is_adapter || compare_with(self, recorded, error);
        *by_plan =
            !result->findings.count || !same_text(result->findings.items->field, found->field);
    }
    if (*by_plan) {
        outcome_clear(result);
        outcome_add_finding(result, found);
    }
    outcome_clear(&again);
    return is_valid;
}

// What the run found harmless holds for its own build, and another's saves may be laid out anew.
bool judge_trace(saved_run *run, sandbox_image *image, replay_verdict *verdict, bool *by_plan,
                 char **error) {
    const run_options recorded = run->options;
    const run_metadata *facts = &run->facts;
    judging self = {run, image, verdict};
    *by_plan = false;
    if (!compare_with(&self, &recorded, error)) {
        return false;
    }
    bool as_recorded = verdict->as_recorded;
    bool recurs = verdict->result.findings.count && facts->has_finding && is_same_build(&self);
    if (verdict->is_adapter && !recurs && !judge_afresh(&self, &recorded, error)) {
        return false;
    }
    verdict->as_recorded = as_recorded;
    return verdict->result.findings.count || !facts->has_finding || !facts->has_plan ||
           judge_plan(&self, &recorded, by_plan, error);
}
