// Moves traces from a hidden folder to the output folder, and removes the rest.
#include "suite/pending_traces.h"

#include "cluster/trace_file.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

char *pending_traces_open(const char *out, char **error) {
    char *folder = must_format("%s/.pending-XXXXXX", out);
    if (!mkdtemp(folder)) {
        *error = must_format("can't make a folder in %s: %s", out, strerror(errno));
        free(folder);
        return NULL;
    }
    return folder;
}

static void replace_path(const char **path, const char *from, const char *to) {
    if (*path && strcmp(*path, from) == 0) {
        free((char *)*path);
        *path = must_copy(to);
    }
}

static void keep_trace(const char *folder, const char *from, outcome *result) {
    mkdir(folder, 0777); // if that fails, so does the move
    char *wanted = must_format("%s/%s", folder, basename(from));
    char *to = trace_file_move(from, wanted);
    if (!to) {
        outcome_warn(result, "the run has no trace: can't write %s: %s", wanted, strerror(errno));
    }
    replace_path((const char **)&result->trace, from, to);
    for (size_t i = 0; i < result->findings.count; i++) {
        replace_path(&result->findings.items[i].trace, from, to);
    }
    free(to);
    free(wanted);
}

void pending_traces_keep(const char *out, outcome *result) {
    char *folder = must_format("%s/traces", out);
    for (size_t i = 0; i <= result->findings.count; i++) {
        char *path =
            must_copy(i < result->findings.count ? result->findings.items[i].trace : result->trace);
        if (path && strncmp(path, folder, strlen(folder)) != 0) {
            keep_trace(folder, path, result);
        }
        free(path);
    }
    free(folder);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

void pending_traces_close(char *folder) {
    if (folder) {
        nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    }
    free(folder);
}
