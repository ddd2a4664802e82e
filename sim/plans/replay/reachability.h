// Distinguishes a finding that was fixed from one that a changed game no longer reaches.
#ifndef RETICK_REPLAY_REACHABILITY_H
#define RETICK_REPLAY_REACHABILITY_H

#include "replay/compare.h"

// Call this after a replay without a finding. Returns NULL if the trace held no finding, or if this
// build still reaches the situation in which it occurred. Otherwise returns an explanation, which
// the caller frees.
char *reachability_check(const saved_run *run, sandbox_image *image, const replay_verdict *verdict);

#endif
