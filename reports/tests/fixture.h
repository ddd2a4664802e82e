// A scratch folder and sample records for the tests of the store and its writers.
#ifndef RETICK_REPORTS_TESTS_FIXTURE_H
#define RETICK_REPORTS_TESTS_FIXTURE_H

#include "reports/store.h"

#define DATABASE "results.db"

extern const run_record passing_run, failing_run;

// Makes an empty folder and moves into it; and removes it.
void enter_scratch_folder(void);
void leave_scratch_folder(void);

// Opens DATABASE and begins an invocation.
store *begin_invocation(int64_t *invocation);
// Runs SQL on a connection of its own. Returns the rows, as "a|b\n", until the next call.
const char *query(const char *sql);

#endif
