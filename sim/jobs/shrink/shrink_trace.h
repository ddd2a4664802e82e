// The whole job of shrinking, from a failing trace to a short scenario that fails in the same way.
#ifndef RETICK_SHRINK_SHRINK_TRACE_H
#define RETICK_SHRINK_SHRINK_TRACE_H

#include "replay/saved_run.h"

typedef struct shrink_request {
    const char *trace_path;
    const char *game;          // replaces the trace's game; or NULL
    const char *scenario_path; // must not exist yet; NULL for a file in out_dir/scenarios
    const char *out_dir;
    size_t workers;
    uint64_t budget_us;         // of wall-clock time; 0 for no limit
    const uint64_t *timeout_us; // replaces the trace's timeout; or NULL
    uint64_t silence_limit_us;
} shrink_request;

// It owns everything that it points to.
typedef struct shrunk_trace {
    saved_run *original; // NULL if the trace can't be read
    outcome diagnosed;   // the original finding, with its cause
    char *error;
    int signal; // that interrupted the job; the caller should raise it

    // The rest is valid only if a scenario was written.
    char *path, *name;
    outcome verified; // of running the scenario
    size_t actions, original_actions;
    uint64_t runs;
    bool finished; // false if the budget ran out
} shrunk_trace;

shrunk_trace shrink_trace(const shrink_request *request);
bool shrunk_trace_is_written(const shrunk_trace *shrunk);
void shrunk_trace_clear(shrunk_trace *shrunk);

#endif
