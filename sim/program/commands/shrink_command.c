// retick shrink: reduces the run in a trace, and writes the result as a scenario.
#include "base/shell.h"
#include "cli/console.h"
#include "cli/json_output.h"
#include "cli/shrink_and_store.h"
#include "commands/commands.h"
#include "suite/records.h"

#include <inttypes.h>
#include <reports/text.h>
#include <stdlib.h>

static void print_json(const shrunk_trace *shrunk, const run_record *run) {
    json_report report;
    json_report_begin(&report);
    json_report_add_findings(&report, run);
    json_report_end(&report,
                    !run->finding_count
                        ? json_pack("{s:i}", "failed", 0)
                        : json_pack("{s:i,s:o,s:I,s:I,s:I,s:I,s:b}", "failed", 1, "scenario",
                                    json_text(shrunk->path), "actions", (json_int_t)shrunk->actions,
                                    "original_actions", (json_int_t)shrunk->original_actions,
                                    "ticks", (json_int_t)shrunk->verified.figures.ticks, "runs",
                                    (json_int_t)shrunk->runs, "finished", shrunk->finished));
}

static void print_text(const shrunk_trace *shrunk, const run_record *run) {
    if (!run->finding_count) {
        console_verdict(stdout, VERDICT_OK, "%s: %s", shrunk->original->path,
                        shrunk->original->metadata.has_finding
                            ? "the recorded actions no longer cause the finding"
                            : "the run had no finding, so there is nothing to shrink");
        return;
    }
    console_verdict(stdout, VERDICT_FAIL, "%s", shrunk->name);
    text_write_failure(stdout, run, false);
    size_t actions = shrunk->actions;
    uint64_t ticks = shrunk->verified.figures.ticks;
    printf("\n%zu of %zu actions left, and %" PRIu64 " tick%s, after %" PRIu64
           " runs%s\nscenario: ",
           actions, shrunk->original_actions, ticks, ticks == 1 ? "" : "s", shrunk->runs,
           shrunk->finished ? "" : "; a longer --time might shrink it further");
    text_write_lines(stdout, 0, shrunk->path);
}

static int report(const arguments *given, const shrunk_trace *shrunk) {
    shell_command words = {0};
    shell_add(&words, "%s", given->argv[0]);
    shell_add(&words, "run");
    if (shrunk->path) {
        shell_add_path(&words, shrunk->path);
    }
    char *reproduce = shell_finish(&words);
    run_record run = {.scenario = shrunk->name, .seed = 1, .reproduce = reproduce};
    record_outcome(&run, &shrunk->verified);
    (given->json ? print_json : print_text)(shrunk, &run);
    record_release(&run);
    free(reproduce);
    return shrunk->verified.findings.count ? EXIT_FINDING : EXIT_NOTHING_FOUND;
}

static int shrink(const arguments *given) {
    if (given->paths.count != 1) {
        return command_refuse(given, must_copy("name one trace: retick shrink TRACE"));
    }
    shrunk_trace shrunk =
        shrink_and_store(given, given->paths.items[0], given->jobs, given->time_us);
    const char *error = shrunk.error ? shrunk.error : shrunk.signal ? "interrupted" : NULL;
    int status = error ? command_refuse(given, must_copy(error)) : report(given, &shrunk);
    shrunk_trace_clear(&shrunk);
    return shrunk.signal ? EXIT_SIGNAL_BASE + shrunk.signal : status;
}

const command shrink_command = {
    .name = "shrink",
    .operands = "TRACE",
    .summary = "Reduce a failing run to a short scenario",
    .details = "The status is 1 if the finding recurs and the scenario was written, and 0 if it\n"
               "is gone or there was none.",
    .option_groups = OPTIONS_SHRINK,
    .run = shrink,
};
