// Converts the outcome of a run into the record that the database and the reports take.
#ifndef RETICK_SUITE_RECORDS_H
#define RETICK_SUITE_RECORDS_H

#include "model/outcome.h"

#include <reports/records.h>

// These functions need a record whose scenario is set, and its target if it has one.

// Returns the id of a finding in this run, for the caller to free.
char *record_stable_id(const run_record *run, const finding *found);
// Adds an outcome to the record. The record borrows the outcome's text, and holds some memory of
// its own until record_release.
void record_outcome(run_record *run, const outcome *result);
void record_release(run_record *run);

// The caller frees the results of these two.

// Returns "SCENARIO", or "SCENARIO on TARGET".
char *record_run_name(const run_record *run);
// Returns a short description such as "desync in Body.x, clock", which is the same for every seed.
char *record_finding_title(const finding_record *found);

#endif
