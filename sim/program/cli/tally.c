// Decides how much of each run to print, and prints the totals.
#include "cli/tally.h"

#include "cli/console.h"
#include "cli/exit_status.h"
#include "suite/records.h"

#include <inttypes.h>
#include <reports/text.h>
#include <stdlib.h>
#include <string.h>

enum {
    // One bug on a thousand seeds shouldn't bury the rest of a log.
    FULL_FAILURES_PER_SCENARIO = 3,
    WARNINGS_MAX = 100,
};

static uint64_t total(const run_counts *counts) {
    return counts->passed + counts->failed + counts->known + counts->skipped + counts->errors;
}

static void count_run(run_counts *counts, const run_record *run) {
    uint64_t *const counters[] = {
        [RUN_PASSED] = &counts->passed, [RUN_FAILED] = &counts->failed,
        [RUN_KNOWN] = &counts->known,   [RUN_SKIPPED] = &counts->skipped,
        [RUN_ERROR] = &counts->errors,
    };
    ++*counters[run_outcome_of(run)];
}

void tally_begin(tally *counted, bool as_json, bool is_randomized) {
    *counted =
        (tally){.as_json = as_json, .reached = is_randomized ? must_have(json_object()) : NULL};
    if (as_json) {
        json_report_begin(&counted->json);
    }
}

static void add_warnings(tally *counted, const run_record *run) {
    for (size_t i = 0; i < run->warning_count; i++) {
        size_t known = counted->warnings.warnings.count;
        if (known < WARNINGS_MAX) {
            outcome_warn(&counted->warnings, "%s", run->warnings[i]);
        }
        if (counted->warnings.warnings.count > known && !counted->as_json) {
            console_verdict(stdout, VERDICT_WARNING, "%s: %s", run->scenario, run->warnings[i]);
        }
    }
}

static void print_run(FILE *out, verdict kind, const run_record *run, bool brief) {
    char *name = record_run_name(run);
    console_verdict(out, kind, "%s  seed %" PRIu64, name, run->seed);
    free(name);
    text_write_failure(out, run, brief);
}

void tally_add_run(tally *counted, const run_record *run) {
    count_run(&counted->all, run);
    count_run(&counted->scenario, run);
    counted->digest += run->digest;
    add_warnings(counted, run);
    bool is_new = !counted->reached || seed_summary_add(&counted->seeds, run);
    if (run->error && counted->scenario.errors == 1) {
        print_run(stderr, VERDICT_ERROR, run, false);
        if (counted->as_json) {
            json_report_add_error(&counted->json, run->error, run);
        }
    }
    if (run->finding_count && counted->as_json) {
        json_report_add_findings(&counted->json, run);
    } else if (run_outcome_of(run) == RUN_KNOWN && counted->scenario.known == 1) {
        print_run(stdout, VERDICT_KNOWN, run, true);
    } else if (run_outcome_of(run) == RUN_FAILED && is_new) {
        print_run(stdout, VERDICT_FAIL, run,
                  (counted->reached ? counted->seeds.groups.count : counted->scenario.failed) >
                      FULL_FAILURES_PER_SCENARIO);
    }
}

static void end_seed_summary(tally *counted, const char *name) {
    if (counted->as_json) {
        seed_summary_add_reached(&counted->seeds, counted->reached);
    } else {
        if (counted->scenario.failed) {
            console_verdict(stdout, VERDICT_FAIL, "%s  %" PRIu64 " of %" PRIu64 " seeds", name,
                            counted->scenario.failed, total(&counted->scenario));
        }
        seed_summary_print(&counted->seeds, stdout);
    }
    seed_summary_clear(&counted->seeds);
}

void tally_end_scenario(tally *counted, const char *name) {
    uint64_t runs = total(&counted->scenario);
    if (!counted->as_json && runs > 0 && runs == counted->scenario.passed) {
        console_verdict(stdout, VERDICT_OK, runs == 1 ? "%s" : "%s  %" PRIu64 " seeds", name, runs);
    }
    if (counted->reached) {
        end_seed_summary(counted, name);
    }
    counted->scenario = (run_counts){0};
}

void tally_add_error(tally *counted, char *message) {
    if (message) {
        counted->has_error = true;
        for (size_t i = 0; i < counted->problems.count; i++) {
            if (strcmp(counted->problems.items[i], message) == 0) {
                free(message);
                return;
            }
        }
        console_complain(message);
        if (counted->as_json) {
            json_report_add_error(&counted->json, message, NULL);
        }
        *ARRAY_PUSH(&counted->problems) = message;
    }
}

void tally_add_note(tally *counted, const char *message) {
    *ARRAY_PUSH(&counted->warnings.warnings) = must_copy(message);
    if (!counted->as_json) {
        console_verdict(stdout, VERDICT_WARNING, "%s", message);
    }
}

int tally_exit_status(const tally *counted, int interrupting_signal) {
    if (interrupting_signal) {
        return EXIT_SIGNAL_BASE + interrupting_signal;
    }
    if (counted->has_error || counted->all.errors) {
        return EXIT_BAD_INPUT;
    }
    return counted->all.failed ? EXIT_FINDING : EXIT_NOTHING_FOUND;
}

static void end_json(tally *counted, const char *digest, uint64_t not_run) {
    json_t *warnings = json_text_array((const char *const *)counted->warnings.warnings.items,
                                       counted->warnings.warnings.count);
    const run_counts *all = &counted->all;
    json_t *totals =
        json_pack("{s:I,s:I,s:I,s:I,s:I,s:I,s:s,s:o,s:O*,s:O*}", "passed", (json_int_t)all->passed,
                  "failed", (json_int_t)all->failed, "known", (json_int_t)all->known, "skipped",
                  (json_int_t)all->skipped, "bad_input", (json_int_t)all->errors, "not_run",
                  (json_int_t)not_run, "digest", digest, "warnings", warnings, "reached",
                  counted->reached, "traces", counted->traces);
    json_object_update(totals, counted->extra);
    json_report_end(&counted->json, totals);
}

static void end_text(const tally *counted, const char *digest, uint64_t not_run,
                     const char *database_path) {
    printf("\n%" PRIu64 " passed, %" PRIu64 " failed", counted->all.passed, counted->all.failed);
    if (counted->all.known) {
        printf(", %" PRIu64 " known to fail", counted->all.known);
    }
    if (counted->all.skipped) {
        printf(", %" PRIu64 " skipped", counted->all.skipped);
    }
    if (counted->all.errors) {
        printf(", %" PRIu64 " without a verdict", counted->all.errors);
    }
    if (not_run) {
        printf(", %" PRIu64 " not run", not_run);
    }
    printf("  digest %s\n%s", digest, database_path ? "results: " : "");
    text_write_lines(stdout, 0, database_path);
}

void tally_end(tally *counted, uint64_t runs_planned, const char *database_path) {
    console_erase_progress();
    char digest[17];
    snprintf(digest, sizeof digest, "%016" PRIx64, counted->digest);
    uint64_t not_run = runs_planned - total(&counted->all);
    if (counted->as_json) {
        end_json(counted, digest, not_run);
    } else {
        end_text(counted, digest, not_run, database_path);
    }
    for (size_t i = 0; i < counted->problems.count; i++) {
        free(counted->problems.items[i]);
    }
    free(counted->problems.items);
    outcome_clear(&counted->warnings);
    json_decref(counted->reached);
    json_decref(counted->traces);
    json_decref(counted->extra);
}
