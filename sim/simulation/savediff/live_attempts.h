// Makes the further attempts at a run of a lockstep game, until only a desync is left, or nothing.
#ifndef RETICK_SAVEDIFF_LIVE_ATTEMPTS_H
#define RETICK_SAVEDIFF_LIVE_ATTEMPTS_H

#include "savediff/attempts.h"

// Takes over after a first attempt that filled the log of calls. It fails as savediff_run does.
bool live_attempts_finish(attempts *self);

#endif
