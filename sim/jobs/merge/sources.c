// Chooses the databases to merge, and rewrites the paths in their rows as they are copied.
#include "merge/sources.h"

#include "base/json.h"
#include "base/shell.h"
#include "merge/files.h"

#include <reports/merge.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool is_same_file(const char *a, const char *b) {
    struct stat left, right;
    return stat(a, &left) == 0 && stat(b, &right) == 0 && left.st_dev == right.st_dev &&
           left.st_ino == right.st_ino;
}

// The result of an earlier merge may lie among the shards. It is a source only if it was named.
static bool is_source(const text_list *paths, const char *out, const char *file) {
    char *target = must_format("%s/results.db", out);
    bool is_target = is_same_file(file, target), is_named = false;
    free(target);
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];
        is_named |= strcmp(path, file) == 0 || (is_target && is_same_file(path, out));
    }
    return is_named || (!is_target && strcmp(basename(file), "results.db") == 0);
}

char *merge_find_sources(const text_list *paths, const char *out, file_list *sources) {
    file_list found = {0};
    char *error = discover_files(paths, ".db", &found);
    for (size_t i = 0; i < found.count; i++) {
        if (is_source(paths, out, found.items[i])) {
            *ARRAY_PUSH(sources) = must_copy(found.items[i]);
        }
    }
    file_list_clear(&found);
    return error;
}

typedef struct relocation {
    json_t *new_paths; // by file name
    const char *program;
} relocation;

static char *new_path_of(void *context, const char *path) {
    const relocation *self = context;
    return must_copy(json_get_text(self->new_paths, basename(path)));
}

static char *replay_command_for(void *context, const char *trace) {
    const relocation *self = context;
    return shell_replay(self->program, trace);
}

char *merge_add_source(store *database, const char *source, const char *out, const char *program,
                       uint64_t *added_runs) {
    relocation moved = {must_have(json_object()), program};
    // The files are copied first, so that no stored row names a file that is missing.
    char *error = merge_files(source, out, moved.new_paths);
    report_error failure;
    if (!error &&
        !merge_add(database, source, &(merge_moves){&moved, new_path_of, replay_command_for},
                   added_runs, &failure)) {
        error = must_copy(failure.message);
    }
    json_decref(moved.new_paths);
    return error;
}
