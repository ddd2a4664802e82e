// Distinguishes the built-in reached states from those that a game names.
#ifndef RETICK_CHECKS_REACH_H
#define RETICK_CHECKS_REACH_H

#include "model/outcome.h"

// A game's own state takes its name from a built-in one, which is then known only by this.
#define REACH_BUILT_IN(name) "retick:" name

// Whether this state of `result` is built in.
bool reach_is_built_in(const outcome *result, const char *state);

#endif
