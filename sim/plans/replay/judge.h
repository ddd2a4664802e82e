// Says whether a game still has the fault that a trace holds, and shows its state on the way.
#ifndef RETICK_REPLAY_JUDGE_H
#define RETICK_REPLAY_JUDGE_H

#include "replay/replay.h"

// Whether this is the trace's own finding again, if perhaps at another tick or on another machine.
bool judge_is_recorded(const saved_run *run, const finding *found);
// Plays the trace's steps. What those can't show, such as a broken rule of the netcode, takes a
// run of its plan. Leaves the finding in verdict->result, and sets *by_plan if it came from there.
// An adapter's saves are judged as in a run, and the run's options then borrow from the verdict
// what had to be left out of comparisons.
bool judge_trace(saved_run *run, sandbox_image *image, replay_verdict *verdict, bool *by_plan,
                 char **error);

// Calls back for each field of a machine's world at a tick, after the run of it that stood.
// Returns NULL, or why there is no such world, for the caller to free.
char *judge_state(const replay_desc *desc, uint32_t tick,
                  bool (*each)(void *context, const rtk_difference *field), void *context);

// Plays a machine up to a step, and calls retick_stop_here in it: just before the system of that
// name, or else at the step's start. Returns NULL, or what went wrong, for the caller to free.
char *judge_stop_at(const replay_desc *desc, uint64_t step, const char *system);

// For a debugger to break on. The game's code lies between the two addresses.
void retick_stop_here(uintptr_t code_start, uintptr_t code_end);

#endif
