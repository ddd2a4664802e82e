// Decides whether a game still has the bug that a trace recorded.
#ifndef RETICK_REPLAY_JUDGE_H
#define RETICK_REPLAY_JUDGE_H

#include "replay/compare.h"

// Replays the trace's steps, and leaves any finding in verdict->result. Steps can't reproduce some
// findings, such as a broken rule of the netcode. For those it runs the trace's plan, and sets
// *by_plan.
//
// An adapter's saves are compared as in a run. Afterwards, the run's options borrow the list of
// ignored fields from the verdict.
bool judge_trace(saved_run *run, sandbox_image *image, replay_verdict *verdict, bool *by_plan,
                 char **error);

#endif
