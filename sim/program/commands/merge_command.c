// retick merge: combines the results of shards into one verdict.
#include "cli/results.h"
#include "commands/commands.h"
#include "merge/sources.h"

#include <inttypes.h>
#include <reports/merge.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

typedef struct merger {
    const arguments *given;
    file_list sources;
    results stored;
    tally counted;
    json_t *gaps;
    uint64_t added_runs, run_count;
    char *scenario; // the one being printed
} merger;

static void report_failure(merger *self, bool ok, const report_error *failure) {
    tally_add_error(&self->counted, ok ? NULL : must_copy(failure->message));
}

// Returns the signal that interrupted it, or 0.
static int add_sources(merger *self) {
    sigset_t endings, before;
    sigemptyset(&endings);
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
            sigaddset(&endings, numbers[i]);
        }
    }
    sigprocmask(SIG_BLOCK, &endings, &before);
    int signal = 0;
    for (size_t i = 0; signal <= 0 && i < self->sources.count; i++) {
        tally_add_error(&self->counted, merge_add_source(self->stored.database,
                                                         self->sources.items[i], self->given->out,
                                                         self->given->argv[0], &self->added_runs));
        signal = sigtimedwait(&endings, NULL, &(struct timespec){0});
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return signal > 0 ? signal : 0;
}

static void report_gap(void *context, const shard_gap *gap) {
    merger *self = context;
    char *shards = gap->shard_count == 1 ? must_copy("a job")
                   : gap->first == gap->last
                       ? must_format("shard %" PRIu64 " of %" PRIu64, gap->first, gap->shard_count)
                       : must_format("shards %" PRIu64 " to %" PRIu64 " of %" PRIu64, gap->first,
                                     gap->last, gap->shard_count);
    const char *problem = gap->unfinished           ? "didn't finish:"
                          : gap->first == gap->last ? "is missing from this job:"
                                                    : "are missing from this job:";
    tally_add_error(&self->counted,
                    must_format("%s %s %s%s%.12s%s", shards, problem, gap->command_line,
                                gap->git_commit ? " (commit " : "",
                                gap->git_commit ? gap->git_commit : "",
                                gap->git_commit ? ")" : ""));
    free(shards);
    json_array_append_new(self->gaps,
                          json_pack("{s:I,s:I,s:I,s:b,s:o}", "first", (json_int_t)gap->first,
                                    "last", (json_int_t)gap->last, "of",
                                    (json_int_t)gap->shard_count, "unfinished", gap->unfinished,
                                    "command_line", json_text(gap->command_line)));
}

static const char *note_of(void *known, const char *stable_id, const char *cause) {
    return known_note(known, stable_id, cause);
}

static void end_scenario(merger *self) {
    if (self->scenario) {
        tally_end_scenario(&self->counted, self->scenario);
    }
    free(self->scenario);
    self->scenario = NULL;
}

static void count_run(void *context, const run_record *run) {
    merger *self = context;
    if (!self->scenario || strcmp(self->scenario, run->scenario) != 0) {
        end_scenario(self);
        self->scenario = must_copy(run->scenario);
    }
    known_see(self->stored.known, run);
    tally_add_run(&self->counted, run);
    self->run_count++;
}

static void judge(merger *self) {
    store *database = self->stored.database;
    report_error failure;
    uint64_t conflicts = 0;
    bool ok = merge_settle(database, &conflicts, &failure) &&
              (!self->stored.known ||
               merge_mark_known(database, note_of, self->stored.known, &failure)) &&
              store_read_runs(database, STORE_GATHERED, count_run, self, &failure);
    end_scenario(self);
    report_failure(self, ok && merge_read_gaps(database, report_gap, self, &failure), &failure);
    if (ok && !self->run_count && !self->counted.has_error) {
        tally_add_error(&self->counted, must_copy("these databases hold no runs"));
    }
    if (conflicts) {
        *ARRAY_PUSH(&self->stored.notes) =
            must_format("%" PRIu64 " run%s made more than once, with different results. All count "
                        "here, but only the newest are current in the database",
                        conflicts, conflicts == 1 ? " was" : "s were");
    }
}

static int merge_all(merger *self) {
    self->gaps = must_have(json_array());
    tally_begin(&self->counted, self->given->json, false);
    int signal = add_sources(self);
    if (!signal) {
        judge(self);
    }
    char *database_path = must_copy(self->stored.database_path);
    int status = results_finish(&self->stored, &self->counted, signal);
    self->counted.extra =
        json_pack("{s:I,s:I,s:o}", "databases", (json_int_t)self->sources.count, "added_runs",
                  (json_int_t)self->added_runs, "missing_shards", self->gaps);
    if (!self->given->json) {
        printf("\n%" PRIu64 " new run%s from %zu database%s", self->added_runs,
               self->added_runs == 1 ? "" : "s", self->sources.count,
               self->sources.count == 1 ? "" : "s");
    }
    tally_end(&self->counted, self->run_count, database_path);
    free(database_path);
    return status;
}

static char *prepare(merger *self) {
    const text_list *paths = &self->given->paths;
    if (paths->count == 0) {
        return must_copy("name the shards' folders: retick merge DIR...");
    }
    char *error = merge_find_sources(paths, self->given->out, &self->sources);
    if (!error && self->sources.count == 0) {
        error = must_format("there is no results.db in %s%s", paths->items[0],
                            paths->count > 1 ? " or the other folders" : "");
    }
    return error ? error : results_open_to_merge(&self->stored, self->given);
}

static int merge(const arguments *given) {
    merger self = {.given = given};
    char *error = prepare(&self);
    int status = error ? command_refuse(given, error) : merge_all(&self);
    file_list_clear(&self.sources);
    return status;
}

static const option_row options[] = {
    {.name = "--out", .help = "the folder to merge into (default retick-out)"},
    {.name = "--junit"},
    {.name = "--summary"},
    {.name = "--known"},
    {.name = "--add-known"},
    {0},
};

const command merge_command = {
    .name = "merge",
    .operands = "DIR...",
    .summary = "Combine the results of shards into one verdict",
    .details = "Folders are searched for results.db, and the traces and scenarios beside it come\n"
               "along. Merging again adds nothing twice. The status is 2 if a shard is missing.",
    .options = options,
    .run = merge,
};
