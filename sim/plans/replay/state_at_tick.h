// Lists the state of a replayed machine at one tick.
#ifndef RETICK_REPLAY_STATE_AT_TICK_H
#define RETICK_REPLAY_STATE_AT_TICK_H

#include "replay/replay.h"

// Calls `each` for every field of the world, ignoring runs of the tick that were rolled back.
// Returns NULL, or the reason why there is no such world, which the caller frees.
char *replay_state_at_tick(const replay_desc *desc, uint32_t tick,
                           bool (*each)(void *context, const rtk_difference *field), void *context);

#endif
