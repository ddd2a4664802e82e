// The builds that one replayed machine can swap in by hot reload.
#ifndef RETICK_REPLAY_REBUILDS_H
#define RETICK_REPLAY_REBUILDS_H

#include "game/game_copy.h"
#include "replay/saved_run.h"

typedef struct rebuilds rebuilds;

// Maps each of the run's rebuilds into a free slot. Their code runs within the calls of `host`.
rebuilds *rebuilds_open(const saved_run *run, const game_copy *host);
// NULL is allowed.
void rebuilds_close(rebuilds *later);
// The first build of this version that hasn't been taken, or else the last; NULL if there is none.
const rtk_game *rebuilds_take(rebuilds *later, uint32_t version);

#endif
