// The results database, which any number of programs on one computer may use at once.
#ifndef RETICK_REPORTS_STORE_H
#define RETICK_REPORTS_STORE_H

#include "reports/records.h"

typedef struct store store;

// Each function that takes `error` fills it in when it returns false or NULL. A failed write
// changes nothing.

// Opens the database, creating or upgrading it if need be. A file that is not Retick's, or is a
// newer Retick's, is refused and left as it was. Every call waits up to lock_wait_ms for a lock.
store *store_open(const char *path, int lock_wait_ms, report_error *error);
// Accepts NULL.
void store_close(store *results);

bool store_begin_invocation(store *results, const invocation_record *invocation, int64_t *id,
                            report_error *error);
// Once this returns, the whole run survives the program being killed.
bool store_add_run(store *results, int64_t invocation, const run_record *run, report_error *error);
// For an invocation that stopped early on purpose. The runs that it has stored become its whole
// plan.
bool store_end_plan(store *results, int64_t invocation, report_error *error);
bool store_finish_invocation(store *results, int64_t invocation, int exit_status, uint64_t digest,
                             report_error *error);

// Storing the same text again for one finding makes it the newest, and adds no row.
bool store_add_shrunk(store *results, const shrunk_record *shrunk, report_error *error);

// Instead of an invocation, the functions below take this for the runs that a merge gathered.
enum {
    STORE_GATHERED = 0
};

// What a report on one command covers.
typedef struct report_scope {
    int64_t invocation;
    const char *command;         // "run"
    const char *const *problems; // why runs may be missing
    size_t problem_count;
    const char *const *notes;
    size_t note_count;
} report_scope;

typedef struct run_totals {
    uint64_t runs, failed, known, skipped, errors, wall_time_us;
} run_totals;

bool store_read_totals(store *results, int64_t invocation, run_totals *totals, report_error *error);

// Visits an invocation's runs by file, scenario and seed, with their findings and warnings but
// without figures or reach counts. A record lasts as long as its visit.
typedef void run_visitor(void *context, const run_record *run);
bool store_read_runs(store *results, int64_t invocation, run_visitor *visit, void *context,
                     report_error *error);

#endif
