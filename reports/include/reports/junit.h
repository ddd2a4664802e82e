// Stored results as JUnit XML, for CI services.
#ifndef RETICK_REPORTS_JUNIT_H
#define RETICK_REPORTS_JUNIT_H

#include "reports/store.h"

#include <stdio.h>

// Writes one test case for each run of the invocation, and flushes `out`, which stays open.
bool junit_write(store *results, int64_t invocation, FILE *out, report_error *error);

#endif
