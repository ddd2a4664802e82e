// The structure of a plan that is being shrunk: its machines, its players and its actions.
#ifndef RETICK_SHRINK_PLAN_SHAPE_H
#define RETICK_SHRINK_PLAN_SHAPE_H

#include "model/plan.h"

#include <string.h>

enum {
    FIXED_ACTIONS = 2, // the first two start the server and host on it, and always stay
};

// Either may be NULL.
static inline bool same_text(const char *a, const char *b) {
    return a == b || (a && b && strcmp(a, b) == 0);
}

// Removes the actions for which `should_remove` is true. False if there is none.
bool plan_remove_if(plan *steps,
                    bool (*should_remove)(const void *context, const action *step, size_t index),
                    const void *context);

// Returns the first start of the machine with this number, or NULL. The server is number 0.
const action *plan_nth_machine(const plan *steps, size_t number);
// The number of players who join the fullest match.
uint32_t plan_count_players(const plan *steps);
// Whether a correct game would pass the plan's final checks: some match gets enough players, and
// nobody is left waiting in one that doesn't.
bool plan_has_players(const plan *steps, uint32_t least_players);

// Counts actions as a scenario shows them. Starting a machine, setting its link and joining are one
// action there, and starting the server is none.
size_t plan_count_actions(const plan *steps);
// How many of the plan's actions, from `index` on, a scenario shows as one.
size_t plan_group_length(const plan *steps, size_t index);

#endif
