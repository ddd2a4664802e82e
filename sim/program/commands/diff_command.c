// retick diff: shows where two machines or two traces diverge. It loads no game.
#include "cli/console.h"
#include "cli/json_output.h"
#include "commands/commands.h"
#include "replay/divergence.h"
#include "suite/records.h"

#include <inttypes.h>
#include <reports/text.h>
#include <stdlib.h>

static bool add_difference(void *context, const rtk_difference *difference) {
    json_t *entry = json_field(difference);
    json_object_set_new(entry, "left", json_scalar(difference->left));
    json_object_set_new(entry, "right", json_scalar(difference->right));
    json_array_append_new(context, entry);
    return true;
}

static void print_json(const run_record *run, uint64_t compared_ticks, json_t *differences) {
    json_t *warnings = json_text_array(run->warnings, run->warning_count);
    json_report report;
    json_report_begin(&report);
    json_report_add_findings(&report, run);
    json_report_end(&report,
                    json_pack("{s:I,s:O,s:o}", "compared_ticks", (json_int_t)compared_ticks,
                              "differences", differences, "warnings", warnings));
}

static void print_text(const run_record *run, uint64_t compared_ticks) {
    for (size_t i = 0; i < run->warning_count; i++) {
        console_verdict(stdout, VERDICT_WARNING, "%s", run->warnings[i]);
    }
    if (run->finding_count) {
        console_verdict(stdout, VERDICT_FAIL, "%s", run->scenario);
        text_write_failure(stdout, run, false);
    } else {
        console_verdict(stdout, VERDICT_OK, "no difference in %" PRIu64 " settled ticks compared",
                        compared_ticks);
    }
}

static int compare(const arguments *given, saved_run *const runs[2]) {
    json_t *differences = must_have(json_array());
    outcome result = {0};
    uint64_t compared_ticks;
    char *error = divergence_find(
        &(divergence_query){runs[0], runs[1], given->machine, add_difference, differences}, &result,
        &compared_ticks);
    for (int i = 0; i < 2 && runs[i]; i++) {
        if (!rtk_trace_get_info(runs[i]->trace)->whole) {
            outcome_warn(&result, "%s is cut off, and was read as far as it goes", runs[i]->path);
        }
    }
    const run_metadata *metadata = &runs[0]->metadata;
    run_record run = {.scenario = metadata->scenario ? metadata->scenario : runs[0]->path,
                      .seed = metadata->seed};
    record_outcome(&run, &result);
    int status = result.findings.count ? EXIT_FINDING : EXIT_NOTHING_FOUND;
    if (error && compared_ticks) {
        status = command_refuse(given, must_format("no difference in the %" PRIu64
                                                   " settled ticks compared, but %s",
                                                   compared_ticks, error));
        free(error);
    } else if (error) {
        status = command_refuse(given, error);
    } else if (given->json) {
        print_json(&run, compared_ticks, differences);
    } else {
        print_text(&run, compared_ticks);
    }
    record_release(&run);
    outcome_clear(&result);
    json_decref(differences);
    return status;
}

static int diff(const arguments *given) {
    saved_run *runs[2] = {0};
    bool is_usable = given->paths.count == 1 || given->paths.count == 2;
    char *error = is_usable ? NULL : must_copy("name one trace or two: retick diff TRACE [TRACE]");
    for (size_t i = 0; !error && i < given->paths.count; i++) {
        runs[i] = saved_run_open(given->paths.items[i], &error);
    }
    int status = error || !runs[0] ? command_refuse(given, error) : compare(given, runs);
    saved_run_close(runs[0]);
    saved_run_close(runs[1]);
    return status;
}

const command diff_command = {
    .name = "diff",
    .operands = "TRACE [TRACE]",
    .summary = "Show where two machines or traces diverge, without the game",
    .details =
        "With one trace, each client is compared with its server. With two, each machine of\n"
        "the second is compared with the same machine in the first, or else with the server.\n"
        "Exits with 1 if they differ, and with 2 if some of it could not be compared.",
    .option_groups = OPTIONS_DIFF,
    .run = diff,
};
