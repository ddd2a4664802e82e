// Stored results as JUnit XML, for CI services.
#ifndef RETICK_REPORTS_JUNIT_H
#define RETICK_REPORTS_JUNIT_H

#include "reports/store.h"

#include <stdio.h>

// Writes one test case for each run, and one in error if the scope has problems. Flushes `out`,
// which stays open.
bool junit_write(store *results, const report_scope *scope, FILE *out, report_error *error);

#endif
