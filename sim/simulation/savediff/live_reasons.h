// Looks for a reason why each difference between two copies of a lockstep game is harmless.
#ifndef RETICK_SAVEDIFF_LIVE_REASONS_H
#define RETICK_SAVEDIFF_LIVE_REASONS_H

#include "savediff/live_verdict.h"

typedef struct group_reason {
    state_rule rule; // the strictest under which its harmless differences go away
    bool is_desync;  // some difference has no reason
} group_reason;

// Samples the marked groups at these ages, and returns a reason for each group, for the caller to
// free. `is_onset` means that they were equal a tick before.
group_reason *live_reasons_find(live_verdict *verdict, const live_replay replays[2],
                                const age_list *ages, bool is_onset);

#endif
