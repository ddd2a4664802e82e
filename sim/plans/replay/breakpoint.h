// Replays a machine up to a point at which a debugger can stop it.
#ifndef RETICK_REPLAY_BREAKPOINT_H
#define RETICK_REPLAY_BREAKPOINT_H

#include "replay/replay.h"

// Calls retick_stop_here during the step with this index: just before the named system runs, or at
// the start of the step if `system` is NULL. Returns NULL, or an error that the caller frees.
char *replay_to_breakpoint(const replay_desc *desc, uint64_t step, const char *system);

// The function for a debugger to break on. The game's code lies between the two addresses.
void retick_stop_here(uintptr_t code_start, uintptr_t code_end);

#endif
