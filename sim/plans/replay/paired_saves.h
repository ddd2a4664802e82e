// Shows the saves of a trace's machines to a witness, as a run does.
#ifndef RETICK_REPLAY_PAIRED_SAVES_H
#define RETICK_REPLAY_PAIRED_SAVES_H

#include "replay/replay.h"

// Plays each machine beside a plain run of its match, for the witness of the run's options. The
// history is the one that replay_compare has just made.
void paired_saves_show(const saved_run *run, sandbox_image *image, const replay_history *history);

#endif
