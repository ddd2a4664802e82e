// Input delays and pauses in random play.
#ifndef RETICK_GENERATE_PACING_H
#define RETICK_GENERATE_PACING_H

#include "cluster/cluster.h"

// These two name no machine.
action sample_input_delay(rtk_random *random);
action sample_pause(rtk_random *random);

// Ends each pause after a while, whoever began it. All zero but for `random` is the start.
typedef struct pause_ender {
    rtk_random random;
    uint64_t due_us; // 0 unless it has seen a pause
} pause_ender;

// Call it often. Returns when it is next due.
uint64_t pause_ender_act(pause_ender *self, cluster *sim);
// Has the host program resume, in place of a player, a joiner or the passing of time. A pause of
// match code that none of those could end is left for the Liveness check to report.
void end_pause_now(cluster *sim);

#endif
