// Walks folders for scripts or traces, in an order that doesn't depend on the file system or the
// locale.
#include "base/discover.h"

#include <errno.h>
#include <fts.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct discovery {
    file_list *files;
    const char *suffix;
    void *seen; // a search tree of "DEVICE:INODE"
} discovery;

static int compare_entries(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static int compare_text(const void *a, const void *b) {
    return strcmp(a, b);
}

static bool is_first_visit(discovery *search, const struct stat *status) {
    char *key =
        must_format("%lu:%lu", (unsigned long)status->st_dev, (unsigned long)status->st_ino);
    char **kept = must_have(tsearch(key, &search->seen, compare_text));
    if (*kept != key) {
        free(key);
        return false;
    }
    return true;
}

static char *visit(discovery *search, FTS *walk, FTSENT *entry) {
    bool named = entry->fts_level == FTS_ROOTLEVEL;
    bool skipped = !named && (entry->fts_name[0] == '_' || entry->fts_name[0] == '.');
    const char *dot = strrchr(entry->fts_name, '.');
    bool wanted = named || (dot && strcasecmp(dot, search->suffix) == 0);
    int type = entry->fts_info;
    if (type == FTS_D && (skipped || !is_first_visit(search, entry->fts_statp))) {
        fts_set(walk, entry, FTS_SKIP);
    }
    if (skipped || type == FTS_D || type == FTS_DP || type == FTS_DC) {
        return NULL;
    }
    if (type == FTS_DNR || type == FTS_ERR || type == FTS_NS) {
        return must_format("can't read %s: %s", entry->fts_path, strerror(entry->fts_errno));
    }
    if (wanted && type != FTS_F) {
        return must_format("can't read %s: it is %s", entry->fts_path,
                           type == FTS_SLNONE ? "a broken link" : "not a regular file");
    }
    if (wanted && is_first_visit(search, entry->fts_statp)) {
        *ARRAY_PUSH(search->files) = must_copy(entry->fts_path);
    }
    return NULL;
}

static char *walk_path(discovery *search, const char *path) {
    FTS *walk = fts_open((char *const[]){(char *)path, NULL}, FTS_LOGICAL, compare_entries);
    if (!walk) {
        return must_format("can't read \"%s\": %s", path, strerror(errno));
    }
    char *error = NULL;
    for (FTSENT *entry; !error && (entry = fts_read(walk));) {
        error = visit(search, walk, entry);
    }
    fts_close(walk);
    return error;
}

char *discover_files(const text_list *paths, const char *suffix, file_list *files) {
    discovery search = {.files = files, .suffix = suffix};
    char *error = NULL;
    for (size_t i = 0; !error && i < paths->count; i++) {
        error = walk_path(&search, paths->items[i]);
    }
    tdestroy(search.seen, free);
    return error;
}

void file_list_clear(file_list *files) {
    for (size_t i = 0; i < files->count; i++) {
        free(files->items[i]);
    }
    free(files->items);
    *files = (file_list){0};
}
