// retick report: writes the stored results as one web page.
#include "base/files.h"
#include "base/shell.h"
#include "cli/console.h"
#include "cli/json_output.h"
#include "cli/results.h"
#include "cli/shrink_and_store.h"
#include "cli/version.h"
#include "commands/commands.h"
#include "game/game_path.h"
#include "replay/saved_run.h"
#include "report/page_traces.h"

#include <errno.h>
#include <reports/html.h>
#include <reports/text.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LOCK_WAIT_MS = 10000,
    MAX_NAMED_TRACES = 16,
};

static uint64_t shrink_time_us = 10000000;
static bool loads_no_games;

typedef struct job {
    const arguments *given;
    char *database_path, *page_path;
    json_t *page;
    size_t shrunk, size_bytes;
    pool_end end;
} job;

static bool may_continue(const job *self) {
    return !self->end.error && !self->end.signal;
}

static char *check_input(const job *self) {
    const arguments *given = self->given;
    if (given->paths.count > MAX_NAMED_TRACES) {
        return must_format("name at most %d traces, as a page has no room for more",
                           MAX_NAMED_TRACES);
    }
    char *error = NULL;
    for (size_t i = 0; !error && i < given->paths.count; i++) {
        saved_run_close(saved_run_open(given->paths.items[i], &error));
    }
    if (!error && given->game) {
        free(game_resolve(given->game, NULL, &error));
    }
    if (!error && !given->paths.count && access(self->database_path, F_OK) != 0) {
        return must_format("%s: %s. Use retick run or retick check first, or name the folder of "
                           "their results with --out",
                           self->database_path, strerror(errno));
    }
    return error ? error : make_parent_folders(self->page_path);
}

// Traces alone make a page too, and leave no database behind.
static void read_results(job *self) {
    report_error failure;
    const char *path = access(self->database_path, F_OK) == 0 ? self->database_path : ":memory:";
    store *database = store_open(path, LOCK_WAIT_MS, &failure);
    json_decref(self->page);
    self->page = database ? html_read(database, &failure) : NULL;
    self->end.error = self->page ? NULL : must_copy(failure.message);
    store_close(database);
}

static void add_program(job *self) {
    shell_command words = {0};
    shell_add(&words, "%s", self->given->argv[0]);
    char *program = shell_finish(&words);
    shell_add_option(&words, "--out", must_copy(self->given->out));
    char *out = shell_finish(&words);
    bool is_default = strcmp(self->given->out, "retick-out") == 0;
    json_object_update_new(self->page, json_pack("{s:s,s:o,s:o*}", "version", RETICK_VERSION,
                                                 "program", json_text(program), "out_option",
                                                 json_text(is_default ? NULL : out)));
    free(program);
    free(out);
}

static void save(job *self) {
    char *text;
    FILE *out = must_have(open_memstream(&text, &self->size_bytes));
    bool written = html_write(self->page, out);
    fclose(out);
    self->end.error =
        written ? save_whole_file(self->page_path, (rtk_bytes){(uint8_t *)text, self->size_bytes})
                : must_copy("out of memory");
    free(text);
}

static void make_page(job *self) {
    const arguments *given = self->given;
    read_results(self);
    if (may_continue(self) && shrink_time_us && !loads_no_games) {
        file_list traces = {0};
        page_list_unshrunk_traces(self->page, given->out, &traces);
        self->end = shrink_and_store_all(given, &traces, shrink_time_us, &self->shrunk);
        file_list_clear(&traces);
    }
    if (may_continue(self) && self->shrunk) {
        read_results(self);
    }
    if (may_continue(self)) {
        add_program(self);
        self->end = page_add_timelines(
            self->page, &(timelines_request){
                            .named_traces = given->paths,
                            .out_dir = given->out,
                            .game = given->game,
                            .loads_games = !loads_no_games,
                            .timeout_us = arguments_timeout_override(given) ? given->timeout_us : 0,
                            .workers = given->jobs,
                            .silence_limit_us = arguments_silence_limit_us(given)});
    }
    if (may_continue(self)) {
        save(self);
    }
}

static json_int_t total(const job *self, const char *name) {
    const json_t *summary = json_array_get(json_object_get(self->page, "summary"), 0);
    return json_integer_value(json_object_get(summary, name));
}

// Lists the reasons why the stored results can't count as a pass, whatever their runs found. The
// caller frees the texts.
static note_list find_problems(const job *self) {
    note_list problems = {0};
    size_t index;
    const json_t *batch;
    json_array_foreach(json_object_get(self->page, "batches"), index, batch) {
        json_int_t shards = json_integer_value(json_object_get(batch, "shard_count"));
        json_int_t complete = json_integer_value(json_object_get(batch, "complete_shards"));
        const char *command_line = json_get_text(batch, "command_line");
        if (complete < shards) {
            *ARRAY_PUSH(&problems) =
                shards > 1 ? must_format("only %lld of %lld shards of this job are complete: %s",
                                         complete, shards, command_line)
                           : must_format("this job didn't make all its runs: %s", command_line);
        }
    }
    if (!problems.count && !self->given->paths.count &&
        total(self, "runs") == total(self, "skipped")) {
        *ARRAY_PUSH(&problems) =
            must_format("%s holds no run that tested anything", self->database_path);
    }
    return problems;
}

// Prints the problems, and returns them as the `errors` of the JSON document.
static json_t *report_problems(const job *self) {
    json_t *errors = must_have(json_array());
    note_list problems = find_problems(self);
    for (size_t i = 0; i < problems.count; i++) {
        console_complain(problems.items[i]);
        json_array_append_new(errors, json_pack("{s:o}", "message", json_text(problems.items[i])));
        free(problems.items[i]);
    }
    free(problems.items);
    return errors;
}

static int summarize(const job *self) {
    json_t *errors = report_problems(self);
    bool has_verdict =
        json_array_size(errors) == 0 && !total(self, "unfinished") && !total(self, "error");
    json_int_t timelines = 0;
    size_t index;
    const json_t *made;
    json_array_foreach(json_object_get(self->page, "timelines"), index, made) {
        timelines += json_object_get(made, "lanes") != NULL;
    }
    if (self->given->json) {
        json_print_document(json_pack(
            "{s:o,s:I,s:I,s:I,s:I,s:I,s:I,s:I,s:I,s:O}", "report", json_text(self->page_path),
            "size_bytes", (json_int_t)self->size_bytes, "passed", total(self, "passed"), "failed",
            total(self, "failed"), "known", total(self, "known"), "skipped", total(self, "skipped"),
            "bad_input", total(self, "error"), "timelines", timelines, "shrunk",
            (json_int_t)self->shrunk, "errors", errors));
    } else {
        printf("%lld passed, %lld failed", total(self, "passed"), total(self, "failed"));
        const char *const others[][2] = {
            {"known", "known"}, {"skipped", "skipped"}, {"error", "without a verdict"}};
        for (size_t i = 0; i < RTK_COUNT_(others); i++) {
            if (total(self, others[i][0])) {
                printf(", %lld %s", total(self, others[i][0]), others[i][1]);
            }
        }
        fputs("\nreport: ", stdout);
        text_write_lines(stdout, 0, self->page_path);
    }
    json_decref(errors);
    return !has_verdict            ? EXIT_BAD_INPUT
           : total(self, "failed") ? EXIT_FINDING
                                   : EXIT_NOTHING_FOUND;
}

static int report(const arguments *given) {
    job self = {.given = given,
                .database_path = results_file_path(given->out, RESULTS_DATABASE),
                .page_path = results_file_path(given->out, "report.html")};
    unlink(self.page_path); // an earlier page must not stay if this one can't be made
    self.end.error = check_input(&self);
    if (may_continue(&self)) {
        make_page(&self);
    }
    if (self.end.signal && !self.end.error) {
        self.end.error = must_copy("interrupted");
    }
    int status = self.end.error ? command_refuse(given, self.end.error) : summarize(&self);
    json_decref(self.page);
    free(self.database_path);
    free(self.page_path);
    return self.end.signal ? EXIT_SIGNAL_BASE + self.end.signal : status;
}

static const option_row options[] = {
    {.name = "--out", .help = "where the results are, and report.html goes (default retick-out)"},
    {.name = "--time",
     .value = "SECONDS",
     .read = option_read_duration,
     .help = "time to shrink findings that have no scenario (default 10; 0 for none)",
     .variable = &shrink_time_us},
    {.name = "--game", .help = "use this game for the traces: a path, or a bundled game's name"},
    {.name = "--no-games",
     .read = option_read_flag,
     .help = "load no game: don't shrink, and show only what the traces hold",
     .variable = &loads_no_games},
    {.name = "--jobs"},
    {.name = "--timeout"},
    {0},
};

const command report_command = {
    .name = "report",
    .operands = "[TRACE...]",
    .summary = "Write the stored results as one web page",
    .details = "Each TRACE gets a timeline ahead of the stored ones. The status is 1 if a current\n"
               "run has a finding that isn't known, and 2 if runs are missing or have no verdict.\n"
               "The page is written in each case.",
    .options = options,
    .run = report,
};
