// Tells a finding that was fixed from one that a changed game merely no longer gets to.
#ifndef RETICK_REPLAY_SITUATION_H
#define RETICK_REPLAY_SITUATION_H

#include "replay/replay.h"

// For a replay that had no finding. NULL if the trace held none, or if this build still gets to
// where it came. Otherwise says what is missing, for the caller to free.
char *situation_find_missing(const saved_run *run, sandbox_image *image,
                             const replay_verdict *verdict);

#endif
