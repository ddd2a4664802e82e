// The settled ticks of a trace, without its rollbacks, frames or netcode.
#ifndef RETICK_MATRIX_RECORDED_MATCH_H
#define RETICK_MATRIX_RECORDED_MATCH_H

#include "replay/saved_run.h"

// One match as one machine ran it. It owns all that its steps point to.
typedef struct recorded_match {
    const char *machine; // in the trace
    rtk_step first;      // START, or WORLD for a client
    ARRAY_OF(rtk_record) ticks;
    size_t settled_count;
} recorded_match;

typedef ARRAY_OF(recorded_match) recorded_match_list;

// The matches that the trace's machines set up. If none did, what its clients were sent. Warns of
// any part that is left out.
recorded_match_list recorded_matches_read(const saved_run *run, outcome *warnings);
void recorded_matches_clear(recorded_match_list *matches);

#endif
