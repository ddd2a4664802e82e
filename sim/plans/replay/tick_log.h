// Extracts the ticks that each machine of a trace settled, and finds where two such logs diverge.
#ifndef RETICK_REPLAY_TICK_LOG_H
#define RETICK_REPLAY_TICK_LOG_H

#include "replay/saved_run.h"

typedef struct logged_tick {
    uint32_t tick, check;
    bool has_check;
    bool was_run;  // false for the world that the log starts from
    uint64_t step; // the index of the step that made the world
    uint64_t inputs_digest;
} logged_tick;

// Covers one side of one machine, from when it starts a match or receives a world until the next
// time.
typedef struct tick_log {
    const saved_run *run;
    const char *name;
    bool serves, has_desynced;
    ARRAY_OF(logged_tick) ticks;
    size_t settled_count; // the ticks after these are only predicted
} tick_log;

typedef ARRAY_OF(tick_log *) tick_log_list;

typedef struct log_comparison {
    const tick_log *left, *right; // `left` is NULL for a desync with a server that wasn't recorded
    const logged_tick *at_left, *at_right; // the first tick that differs, or NULL
    uint64_t compared_ticks;
    bool is_same_machine; // the logs have the same name and side, in different traces
} log_comparison;

tick_log_list tick_logs_read(const saved_run *run);
void tick_logs_clear(tick_log_list *logs);

// Compares `log` with the best candidate among `others`. It prefers the same machine in another
// trace, then servers, and among equals the one that agrees with `log` for longest.
log_comparison tick_logs_compare(const tick_log_list *others, const tick_log *log);

static inline bool have_different_inputs(const logged_tick *a, const logged_tick *b) {
    return a->was_run && b->was_run && a->inputs_digest != b->inputs_digest;
}

#endif
