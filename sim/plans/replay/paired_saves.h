// Passes the saves of a trace's machines to the save recorder, as a run does.
#ifndef RETICK_REPLAY_PAIRED_SAVES_H
#define RETICK_REPLAY_PAIRED_SAVES_H

#include "replay/replay.h"

// Replays each machine alongside a reference run of its match, for the save recorder in the run's
// options. `history` must come from the latest replay_compare.
void paired_saves_compare(const saved_run *run, sandbox_image *image,
                          const replay_history *history);

#endif
