// Distinguishes the built-in reached states from those that a game names.
#ifndef RETICK_CHECKS_REACH_H
#define RETICK_CHECKS_REACH_H

#include <stdbool.h>

bool reach_is_built_in(const char *state);

#endif
