// The ticks of a trace that stood, with no rollbacks, frames or netcode.
#ifndef RETICK_MATRIX_TIMELINE_H
#define RETICK_MATRIX_TIMELINE_H

#include "replay/saved_run.h"

// One match as one machine ran it. It owns all that its steps point to.
typedef struct timeline {
    const char *machine; // in the trace
    rtk_step first;      // START, or WORLD for a client
    ARRAY_OF(rtk_record) ticks;
    size_t settled_count;
} timeline;

typedef ARRAY_OF(timeline) timeline_list;

// The matches that the trace's machines set up. If none did, what its clients were sent. Warns of
// any part that is left out.
timeline_list timelines_read(const saved_run *run, outcome *warnings);
void timelines_clear(timeline_list *lines);

#endif
