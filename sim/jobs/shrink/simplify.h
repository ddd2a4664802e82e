// The ways to make a single action or duration simpler. They are numbered from the boldest.
#ifndef RETICK_SHRINK_SIMPLIFY_H
#define RETICK_SHRINK_SIMPLIFY_H

#include "model/plan.h"

enum {
    SHORTENINGS = 5,
    SIMPLIFICATIONS = 9,
};

// Returns none, a quarter, half, most or nearly all of the duration, as a round number.
uint64_t shorten_duration(uint64_t duration_us, size_t cut);
// Leaves the action's input or command alone. False if this way changes nothing, or doesn't apply;
// the action must then be discarded.
bool simplify_action(action *step, size_t way);

#endif
