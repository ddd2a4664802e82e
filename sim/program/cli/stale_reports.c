// Writes the files for CI on behalf of a command that made no run.
#include "cli/stale_reports.h"

#include "base/files.h"
#include "cli/results.h"

#include <reports/junit.h>
#include <reports/markdown.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define JUNIT_MARK "<testsuites"
#define SUMMARY_MARK "\n## retick "

// A forgotten value, as in "check --junit game.so", makes an option name one of the user's files.
static bool is_report_or_empty(const char *path, const char *mark, size_t within_bytes) {
    struct stat status;
    if (stat(path, &status) != 0 || status.st_size == 0) {
        return true;
    }
    FILE *file = fopen(path, "re");
    if (!file) {
        return false;
    }
    char *start = must_allocate(within_bytes + 1, 1);
    bool has_mark = fread(start, 1, within_bytes, file) > 0 && strstr(start, mark);
    free(start);
    fclose(file);
    return has_mark;
}

static bool may_replace_junit(const arguments *given) {
    return given->junit && is_report_or_empty(given->junit, JUNIT_MARK, BUFSIZ);
}

void stale_reports_clear(const arguments *given) {
    if (may_replace_junit(given)) {
        (void)!truncate(given->junit, 0);
    }
}

static FILE *open_report(const char *path, const char *mode) {
    free(make_parent_folders(path));
    return fopen(path, mode);
}

static void write_files(const arguments *given, const char *reason) {
    report_error ignored;
    store *no_runs = store_open(":memory:", 0, &ignored);
    const report_scope scope = {.command = given->argv[1], .problems = &reason, .problem_count = 1};
    FILE *file;
    if (no_runs && may_replace_junit(given) && (file = open_report(given->junit, "we"))) {
        junit_write(no_runs, &scope, file, &ignored);
        fclose(file);
    }
    if (no_runs && given->summary &&
        is_report_or_empty(given->summary, SUMMARY_MARK, MARKDOWN_FILE_BYTES) &&
        (file = open_report(given->summary, "ae"))) {
        struct stat status = {0};
        fstat(fileno(file), &status);
        markdown_write(no_runs, &scope, file, (size_t)status.st_size, &ignored);
        fclose(file);
    }
    store_close(no_runs);
}

void stale_reports_replace(const arguments *given, const char *reason) {
    if (given->junit || given->summary) {
        write_files(given, reason);
    }
    if (given->stores_runs) {
        results_add_refusal(given);
    }
}
