// Finds the results of shards, and adds them to one database.
#ifndef RETICK_MERGE_SOURCES_H
#define RETICK_MERGE_SOURCES_H

#include "base/discover.h"

#include <reports/store.h>

// Both functions return NULL, or an error for the caller to free. `out` is the folder to merge
// into.

// Appends the databases that `paths` name or contain.
char *merge_find_sources(const text_list *paths, const char *out, file_list *sources);
// Adds one database with its traces and scenarios, and increases *added_runs by its new runs.
// `program` is how the stored replay commands start.
char *merge_add_source(store *database, const char *source, const char *out, const char *program,
                       uint64_t *added_runs);

#endif
