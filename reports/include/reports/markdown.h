// Stored results as a short Markdown page, for a CI job's summary.
#ifndef RETICK_REPORTS_MARKDOWN_H
#define RETICK_REPORTS_MARKDOWN_H

#include "reports/store.h"

#include <stdio.h>

enum {
    // GitHub drops a step's whole summary if it is any longer.
    MARKDOWN_FILE_BYTES = 1 << 20
};

// Adds to a file that has `used_bytes` already, and leaves out what would take it past the limit.
// Flushes `out`, which stays open.
bool markdown_write(store *results, const report_scope *scope, FILE *out, size_t used_bytes,
                    report_error *error);

#endif
