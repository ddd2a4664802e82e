// Collects a run's findings, and compares them with those that the run expects.
#include "cluster/internal.h"
#include "savediff/save_recorder.h"

#include <stdlib.h>

bool cluster_failed(const cluster *sim) {
    return sim->result->findings.count > 0;
}

void cluster_report(void *context, const finding *found) {
    cluster *sim = context;
    bool is_expected = false;
    for (size_t i = 0; i < sim->expectation_met.count; i++) {
        if (expected_finding_covers(&sim->recorded.expected.items[i], found, sim->now_us)) {
            is_expected = true;
            if (!sim->expectation_met.items[i]) {
                sim->expectation_met.items[i] = true;
                outcome_add_finding(&sim->expected, found);
            }
        }
    }
    if (is_expected && found->kind == FINDING_DESYNC) {
        save_recorder_note_expected_desync(sim->source.options->recorder);
    }
    // Only the first finding is kept, because later ones are mostly its consequences.
    if (!is_expected && !cluster_failed(sim)) {
        outcome_add_finding(sim->result, found);
    }
}

void cluster_expect(cluster *sim, const expected_finding *expected) {
    expected_finding timed = *expected;
    timed.from_us = timed.from_us > sim->now_us ? timed.from_us : sim->now_us;
    plan_expect(&sim->recorded, &timed);
    *ARRAY_PUSH(&sim->expectation_met) = false;
}

void cluster_require(cluster *sim, const char *state) {
    plan_require(&sim->recorded, state);
}

const finding *cluster_expected_finding(const cluster *sim, size_t index) {
    return index < sim->expected.findings.count ? &sim->expected.findings.items[index] : NULL;
}

static void report_missing(cluster *sim, const expected_finding *expected) {
    static const char *const codes[2][2] = {
        {"expected-finding-missing", "expected-finding-missing-on"},
        {"expected-check-missing", "expected-check-missing-on"}};
    const char *kind = finding_kind_name(expected->kind);
    const char *check = expected->check, *machine = expected->machine;
    char *message = must_format(
        "the expected %s%s%s%s%s%s never occurred", kind, check ? " from the check " : "",
        check ? check : "", machine ? " on \"" : "", machine ? machine : "", machine ? "\"" : "");
    char *subject = must_format("%s%s%s%s%s", kind, check ? "\n" : "", check ? check : "",
                                machine ? "\n" : "", machine ? machine : "");
    outcome_add_finding(sim->result, &(finding){.kind = FINDING_EXPECTATION,
                                                .code = codes[check != NULL][machine != NULL],
                                                .subject = subject,
                                                .message = message});
    free(subject);
    free(message);
}

void cluster_check_expectations(cluster *sim) {
    for (size_t i = 0; i < sim->recorded.required_states.count; i++) {
        checks_require(sim->checks, sim->recorded.required_states.items[i]);
    }
    for (size_t i = 0; i < sim->expectation_met.count && !cluster_failed(sim); i++) {
        if (!sim->expectation_met.items[i]) {
            report_missing(sim, &sim->recorded.expected.items[i]);
        }
    }
}
