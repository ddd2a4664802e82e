// Holds the builds that one replayed machine can hot reload.
#ifndef RETICK_REPLAY_REBUILDS_H
#define RETICK_REPLAY_REBUILDS_H

#include "game/game_copy.h"
#include "replay/saved_run.h"

typedef struct rebuilds rebuilds;

// Maps each of the run's rebuilds into a free slot. Their code runs within the calls of `host`.
rebuilds *rebuilds_open(const saved_run *run, const game_copy *host);
// NULL is allowed.
void rebuilds_close(rebuilds *set);
// Returns the first unused build with this version, or the last one if all have been used. Returns
// NULL if no build has this version.
const rtk_game *rebuilds_take(rebuilds *set, uint32_t version);

#endif
