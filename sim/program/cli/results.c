// Opens the output files, stores runs, and writes the reports for CI.
#include "cli/results.h"

#include "base/files.h"
#include "base/shell.h"
#include "cli/batch.h"
#include "cli/exit_status.h"
#include "cli/version.h"

#include <errno.h>
#include <reports/junit.h>
#include <reports/markdown.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LOCK_WAIT_MS = 10000,
    REFUSAL_LOCK_WAIT_MS = 1000,
};

static char *create_file(const char *path, const char *mode, FILE **file) {
    char *error = make_parent_folders(path);
    if (!error && !(*file = fopen(path, mode))) {
        error = must_format("can't write %s: %s", path, strerror(errno));
    }
    return error;
}

// The commit of the project under test: the repository around the working folder, if there is one.
static char *read_git_commit(bool *dirty) {
    FILE *git = popen("exec 2>/dev/null; git rev-parse --verify HEAD && "
                      "git --no-optional-locks diff --quiet HEAD --",
                      "r");
    char commit[65];
    bool known = git && fscanf(git, "%64s", commit) == 1;
    *dirty = git && pclose(git) != 0;
    return known ? must_copy(commit) : NULL;
}

static bool begin_invocation(results *opened, bool is_refused, report_error *error) {
    const arguments *given = opened->given;
    shell_command words = {0};
    for (int i = 0; i < given->argc; i++) {
        shell_add(&words, "%s", given->argv[i]);
    }
    char *command_line = shell_finish(&words);
    char *variant = batch_variant(given);
    bool dirty;
    char *commit = read_git_commit(&dirty);
    const invocation_record record = {.command = given->argv[1],
                                      .command_line = command_line,
                                      .version = RETICK_VERSION,
                                      .build = RETICK_BUILD,
                                      .git_commit = commit,
                                      .git_dirty = dirty,
                                      .shard_index = given->shard.index,
                                      .shard_count = given->shard.count,
                                      .variant = variant,
                                      .batch = batch_id(given, opened->scenarios),
                                      .runs_planned = opened->runs_planned,
                                      .is_refused = is_refused};
    bool ok = store_begin_invocation(opened->database, &record, &opened->invocation, error);
    free(command_line);
    free(variant);
    free(commit);
    return ok;
}

static void release(results *opened) {
    if (opened->junit) {
        fclose(opened->junit);
    }
    if (opened->summary) {
        fclose(opened->summary);
    }
    for (size_t i = 0; i < opened->notes.count; i++) {
        free(opened->notes.items[i]);
    }
    free(opened->notes.items);
    known_close(opened->known);
    store_close(opened->database);
    free(opened->database_path);
    *opened = (results){0};
}

char *results_file_path(const char *out, const char *name) {
    return must_format("%s%s%s", out, out[strlen(out) - 1] == '/' ? "" : "/", name);
}

static char *open_database(results *opened, const char *out) {
    opened->database_path = results_file_path(out, RESULTS_DATABASE);
    char *error = make_parent_folders(opened->database_path);
    if (error) {
        return error;
    }
    report_error failure;
    opened->database = store_open(opened->database_path, LOCK_WAIT_MS, &failure);
    return opened->database ? NULL : must_copy(failure.message);
}

static char *open_files(results *opened) {
    const arguments *given = opened->given;
    char *error = NULL;
    if (given->known) {
        opened->known = known_open(given->known, given->add_known, &error);
    } else if (given->add_known) {
        error = must_copy("--add-known needs a file to add to: --known FILE");
    }
    error = error ? error : open_database(opened, given->out);
    if (!error && given->pcap) {
        error = make_parent_folders(given->pcap);
    }
    if (!error && given->junit) {
        error = create_file(given->junit, "we", &opened->junit);
    }
    if (!error && given->summary) {
        error = create_file(given->summary, "ae", &opened->summary);
    }
    if (error) {
        release(opened);
    }
    return error;
}

char *results_open(results *opened, const arguments *given) {
    return results_open_planned(opened, given, NULL, 0);
}

char *results_open_planned(results *opened, const arguments *given, const scenario_list *scenarios,
                           uint64_t runs_planned) {
    *opened = (results){.given = given, .scenarios = scenarios, .runs_planned = runs_planned};
    char *error = open_files(opened);
    report_error failure;
    if (!error && !begin_invocation(opened, false, &failure)) {
        error = must_copy(failure.message);
        release(opened);
    }
    return error;
}

char *results_open_to_merge(results *opened, const arguments *given) {
    *opened = (results){.given = given, .invocation = STORE_GATHERED};
    return open_files(opened);
}

void results_mark_known(const results *opened, const run_record *run) {
    for (size_t i = 0; opened->known && i < run->finding_count; i++) {
        finding_record *found = (finding_record *)&run->findings[i];
        const char *note = known_note(opened->known, found->stable_id, found->cause);
        found->known = note != NULL;
        found->known_note = note && *note ? note : NULL;
    }
}

char *results_add(results *opened, const run_record *run) {
    results_mark_known(opened, run);
    known_see(opened->known, run);
    report_error failure;
    return store_add_run(opened->database, opened->invocation, run, &failure)
               ? NULL
               : must_copy(failure.message);
}

char *results_end_plan(results *opened) {
    report_error failure;
    return store_end_plan(opened->database, opened->invocation, &failure)
               ? NULL
               : must_copy(failure.message);
}

// A known finding can be called stale only after all of a job's runs.
static char *review_known(results *opened, bool is_whole) {
    if (is_whole && opened->given->shard.count == 1) {
        known_find_stale(opened->known, &opened->notes);
    }
    return known_save(opened->known, &opened->notes);
}

static char *write_reports(results *opened, int status, const note_list *problems) {
    const char *interrupted = "the command was interrupted";
    report_scope scope = {opened->invocation,
                          opened->given->argv[1],
                          (const char *const *)problems->items,
                          problems->count,
                          (const char *const *)opened->notes.items,
                          opened->notes.count};
    if (status > EXIT_SIGNAL_BASE && problems->count == 0) {
        scope.problems = &interrupted;
        scope.problem_count = 1;
    }
    report_error failure;
    bool ok = !opened->junit || junit_write(opened->database, &scope, opened->junit, &failure);
    struct stat file = {0};
    if (opened->summary) {
        fstat(fileno(opened->summary), &file);
        ok &= markdown_write(opened->database, &scope, opened->summary, (size_t)file.st_size,
                             &failure);
    }
    return ok ? NULL : must_copy(failure.message);
}

static char *end_invocation(results *opened, int status, uint64_t digest) {
    report_error failure;
    bool ok =
        opened->invocation == STORE_GATHERED ||
        store_finish_invocation(opened->database, opened->invocation, status, digest, &failure);
    release(opened);
    return ok ? NULL : must_copy(failure.message);
}

int results_finish(results *opened, tally *counted, int interrupting_signal) {
    tally_add_error(counted, review_known(opened, !interrupting_signal && !counted->has_error));
    for (size_t i = 0; i < opened->notes.count; i++) {
        tally_add_note(counted, opened->notes.items[i]);
    }
    int status = tally_exit_status(counted, interrupting_signal);
    tally_add_error(counted, write_reports(opened, status, &counted->problems));
    status = tally_exit_status(counted, interrupting_signal);
    tally_add_error(counted, end_invocation(opened, status, counted->digest));
    return tally_exit_status(counted, interrupting_signal);
}

void results_add_refusal(const arguments *given) {
    results opened = {.given = given,
                      .database_path = results_file_path(given->out, RESULTS_DATABASE)};
    report_error ignored;
    if (access(opened.database_path, F_OK) == 0) {
        opened.database = store_open(opened.database_path, REFUSAL_LOCK_WAIT_MS, &ignored);
    }
    if (opened.database && begin_invocation(&opened, true, &ignored)) {
        store_finish_invocation(opened.database, opened.invocation, EXIT_BAD_INPUT, 0, &ignored);
    }
    release(&opened);
}

char *results_add_shrunk(const char *out, shrunk_record shrunk) {
    results opened = {0};
    rtk_bytes text;
    char *error = read_whole_file(shrunk.path, &text);
    error = error ? error : open_database(&opened, out);
    shrunk.text = (const char *)text.data;
    report_error failure;
    if (!error && !store_add_shrunk(opened.database, &shrunk, &failure)) {
        error = must_copy(failure.message);
    }
    free((void *)text.data);
    release(&opened);
    return error;
}
