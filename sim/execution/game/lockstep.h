// Follows one copy of a lockstep game. Its memory takes the place of saves: it is hashed after each
// tick, and a world holds only that hash. docs/built-in-checks.md has the rules.
#ifndef RETICK_GAME_LOCKSTEP_H
#define RETICK_GAME_LOCKSTEP_H

#include "game/adapter.h"
#include "game/call_log.h"
#include "game/live_state.h"

// For a copy that is never compared with another. It does nothing for other games, or for NULL.
void lockstep_skip_hashing(adapter_copy *copy);

// NULL unless it is a lockstep game that has an instance and hasn't faulted.
live_state *lockstep_state(const adapter_copy *copy);

// Makes a logged call again, without the runtime. Returns the result of `hash`, or a digest of
// what `describe` gave.
uint64_t lockstep_call(adapter_copy *copy, const logged_call *call, const void *inputs);

#endif
