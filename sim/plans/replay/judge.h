// Says whether a game still has the fault that a trace holds, and shows its state on the way.
#ifndef RETICK_REPLAY_JUDGE_H
#define RETICK_REPLAY_JUDGE_H

#include "replay/compare.h"

// Plays the trace's steps. What those can't show, such as a broken rule of the netcode, takes a
// run of its plan. Leaves the finding in verdict->result, and sets *by_plan if it came from there.
// An adapter's saves are judged as in a run, and the run's options then borrow from the verdict
// what had to be left out of comparisons.
bool judge_trace(saved_run *run, sandbox_image *image, replay_verdict *verdict, bool *by_plan,
                 char **error);

#endif
