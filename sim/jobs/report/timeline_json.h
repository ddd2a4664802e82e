// Builds the timeline of one trace for the HTML report.
#ifndef RETICK_REPORT_TIMELINE_JSON_H
#define RETICK_REPORT_TIMELINE_JSON_H

#include "base/json.h"

typedef struct timeline_desc {
    const char *path;
    const char *game;    // replaces the trace's game; or NULL
    const char *no_game; // if set, the reason why no game may be loaded
    uint64_t timeout_us; // replaces the trace's timeout, unless it is 0
    size_t budget_bytes;
} timeline_desc;

// Returns JSON in the form that page/types.js describes, for the caller to release. It has only an
// `error` if the trace can't be read. Call this in a worker, because the game may crash or hang.
json_t *timeline_make(const timeline_desc *desc);

#endif
