// Replays a trace to find out whether its failure still occurs.
#ifndef RETICK_REPRODUCE_REPRODUCE_H
#define RETICK_REPRODUCE_REPRODUCE_H

#include "base/json.h"
#include "base/memory.h"
#include "model/options.h"
#include "model/outcome.h"

typedef struct reproduce_request {
    const char *trace_path;
    // These replace what the trace has recorded. Each may be NULL.
    const char *game;
    const uint64_t *timeout_us;
    const game_setting *settings;
    size_t setting_count;
    text_list rebuilds;         // the builds that the run swapped in by hot reload
    const uint64_t *state_tick; // the tick whose state the summary should list; or NULL
    const char *state_machine;  // NULL for the machine that failed, or else the first
} reproduce_request;

// Both functions return NULL, or an error for the caller to free.

// Fills in the outcome, and adds the members of the trace's entry in the JSON output to `summary`.
char *reproduce_trace(const reproduce_request *request, outcome *result, json_t *summary);
// Finds the failure, calls `announce`, and replays up to the failure again in this process so that
// a debugger can stop there.
char *reproduce_and_stop(const reproduce_request *request,
                         void (*announce)(const finding *found, uint32_t tick));

#endif
