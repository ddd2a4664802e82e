// Stored results as one web page that needs nothing else.
#ifndef RETICK_REPORTS_HTML_H
#define RETICK_REPORTS_HTML_H

#include "reports/store.h"

#include <jansson.h>
#include <stdio.h>

enum {
    HTML_MAX_BYTES = 5000000
};

// Summarizes the database as the page's data, in the form that page/types.js describes. However
// much is stored, that leaves more than half of HTML_MAX_BYTES for the caller's timelines. The
// caller releases it.
// NULL, with *error filled in, on failure.
json_t *html_read(store *results, report_error *error);

// How much a value adds to the page.
size_t html_value_bytes(const json_t *value);
// The size of the whole page with this data.
size_t html_page_bytes(const json_t *data);
// False if a write failed. `out` stays open.
bool html_write(const json_t *data, FILE *out);

#endif
