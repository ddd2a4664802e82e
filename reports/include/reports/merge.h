// Gathers the results of several databases into one.
#ifndef RETICK_REPORTS_MERGE_H
#define RETICK_REPORTS_MERGE_H

#include "reports/store.h"

// Each function that takes `error` fills it in when it returns false. A failed write changes
// nothing.

// Maps the paths in a source's rows to where those files are now. The store frees what these
// return.
typedef struct merge_moves {
    void *context;
    // The new path of a trace or a scenario, or NULL if it has none.
    char *(*path)(void *context, const char *path);
    // The command that replays a trace.
    char *(*replay)(void *context, const char *trace);
} merge_moves;

// Copies the rows that `results` lacks from the database at `source`, which is only read, and adds
// that database's current runs to STORE_GATHERED. Adds the number of new runs to *added.
bool merge_add(store *results, const char *source, const merge_moves *moves, uint64_t *added,
               report_error *error);

// Call this after the last source. A run that several sources made with the same result then
// counts once. Sets *conflicts to the number of runs that they made with different results.
bool merge_settle(store *results, uint64_t *conflicts, report_error *error);

// Recomputes which gathered findings are known. `note` gives NULL for one that isn't.
typedef const char *known_lookup(void *context, const char *stable_id, const char *cause);
bool merge_mark_known(store *results, known_lookup *note, void *context, report_error *error);

// Shards, from first to last, of which the sources hold nothing or only a part.
typedef struct shard_gap {
    const char *command_line; // of another shard of the job
    const char *git_commit;   // or NULL
    uint64_t first, last, shard_count;
    bool unfinished; // they began, but didn't make all their runs
} shard_gap;

typedef void gap_visitor(void *context, const shard_gap *gap);
bool merge_read_gaps(store *results, gap_visitor *visit, void *context, report_error *error);

#endif
