// Fills a run's record with its findings, figures and reached states.
#include "suite/records.h"

#include "model/failure_signature.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

char *record_run_name(const run_record *run) {
    return run->target ? must_format("%s on %s", run->scenario, run->target)
                       : must_copy(run->scenario);
}

char *record_finding_title(const finding_record *found) {
    bool has_cause = found->cause && *found->cause && strcmp(found->cause, "unknown") != 0;
    return must_format("%s%s%s%s%s", found->kind, found->field ? " in " : ": ",
                       found->field ? found->field : found->message, has_cause ? ", " : "",
                       has_cause ? found->cause : "");
}

char *record_stable_id(const run_record *run, const finding *found) {
    char *name = record_run_name(run);
    char *id = must_format("%016" PRIx64, finding_stable_id(name, found));
    free(name);
    return id;
}

void record_outcome(run_record *run, const outcome *result) {
    finding_record *findings = must_allocate(result->findings.count, sizeof *findings);
    for (size_t i = 0; i < result->findings.count; i++) {
        const finding *found = &result->findings.items[i];
        findings[i] = (finding_record){.stable_id = record_stable_id(run, found),
                                       .kind = finding_kind_name(found->kind),
                                       .line = found->line,
                                       .has_tick = found->has_tick,
                                       .tick = found->tick};
#define X(name) findings[i].name = found->name;
        FINDING_REPORTED_TEXTS(X)
#undef X
    }
    ARRAY_OF(named_count) figures = {0}, reached = {0};
#define X(name) *ARRAY_PUSH(&figures) = (named_count){#name, result->figures.name};
    RUN_FIGURES(X)
#undef X
    for (size_t i = 0; i < result->reached.count; i++) {
        const reach_count *state = &result->reached.items[i];
        *ARRAY_PUSH(&reached) = (named_count){state->name, state->count};
    }
    run->digest = run_digest_share(run->scenario, run->seed, result);
    if (!run->trace) {
        run->trace = result->trace || !result->findings.count ? result->trace : findings[0].trace;
    }
    run->findings = findings;
    run->finding_count = result->findings.count;
    run->warnings = (const char *const *)result->warnings.items;
    run->warning_count = result->warnings.count;
    run->figures = figures.items;
    run->figure_count = figures.count;
    run->reached = reached.items;
    run->reached_count = reached.count;
}

void record_release(run_record *run) {
    for (size_t i = 0; i < run->finding_count; i++) {
        free((char *)run->findings[i].stable_id);
    }
    free((finding_record *)run->findings);
    free((named_count *)run->figures);
    free((named_count *)run->reached);
}
