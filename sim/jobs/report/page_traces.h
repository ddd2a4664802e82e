// Finds the traces that the HTML report names, and adds their timelines to it.
#ifndef RETICK_REPORT_PAGE_TRACES_H
#define RETICK_REPORT_PAGE_TRACES_H

#include "base/discover.h"
#include "base/json.h"
#include "base/pool.h"

// Appends the traces of the page's findings that could be shrunk but have no scenario yet.
void page_list_unshrunk_traces(const json_t *page, const char *out_dir, file_list *traces);

typedef struct timelines_request {
    text_list named_traces;
    const char *out_dir;
    const char *game; // replaces each trace's game; or NULL
    bool loads_games;
    uint64_t timeout_us; // replaces each trace's timeout, unless it is 0
    size_t workers;
    uint64_t silence_limit_us;
} timelines_request;

// Adds timelines for as long as the page has room: first those of the named traces, then those of
// findings, and then those of recorded runs.
pool_end page_add_timelines(json_t *page, const timelines_request *request);

#endif
