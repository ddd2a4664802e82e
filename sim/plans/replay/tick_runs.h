// Looks ahead in a trace to learn which of a machine's runs of ticks are settled or rolled back.
#ifndef RETICK_REPLAY_TICK_RUNS_H
#define RETICK_REPLAY_TICK_RUNS_H

#include <retick/trace.h>

typedef struct tick_runs {
    uint8_t *undone, *settled; // each has a bit for every step of the trace
    bool has_server;           // the machine runs a server at some point
} tick_runs;

tick_runs tick_runs_scan(const rtk_trace *trace, uint32_t machine);
void tick_runs_clear(tick_runs *runs);

// Whether the step runs a tick on the machine's client, and that run is later rolled back.
bool tick_runs_is_undone(const tick_runs *runs, const rtk_step *step);
// Whether the step runs a tick on the machine's client, and that run is later settled.
bool tick_runs_is_settled(const tick_runs *runs, const rtk_step *step);

#endif
