// The ways to make a plan smaller. They know nothing of whether the result still fails.
#ifndef RETICK_SHRINK_EDITS_H
#define RETICK_SHRINK_EDITS_H

#include "model/plan.h"

// A part of an input or a command that can go back to its default by itself.
typedef struct value_part {
    const char *command; // NULL for the input
    uint32_t offset, size;
    const uint8_t *defaults;
} value_part;

typedef struct edit_context {
    const plan *steps; // its first two actions start the server and host, and always stay
    const value_part *parts;
    size_t part_count;
    bool has_sequel; // it goes on beyond its failure, so that its end can come sooner
} edit_context;

// The edits of a pass are numbered from 0, roughly from bold to modest. Each makes the plan
// strictly smaller in some way and larger in none, so that repeating them comes to an end.
typedef struct edit_pass {
    size_t (*count)(const edit_context *from);
    // Changes a copy of the plan. False if this edit has nothing to change.
    bool (*apply)(const edit_context *from, size_t index, plan *copy);
} edit_pass;

// In the order to try them, and then one with no functions.
extern const edit_pass edit_passes[];

// Removes the actions for which `goes` is true. False if there is none.
bool plan_remove_if(plan *steps,
                    bool (*goes)(const void *context, const action *step, size_t index),
                    const void *context);

// How many set out to play in the fullest match.
uint32_t plan_count_players(const plan *steps);
// Whether a healthy game would pass the plan's end: some match gets its players, and nobody is left
// waiting in one that doesn't.
bool plan_has_players(const plan *steps, uint32_t least_players);

// What a reader has to follow. Starting a machine, giving it a link and joining is one action, as
// it is in a script, and the server's start is none.
size_t plan_count_actions(const plan *steps);
// How many actions from `index` on are that one action.
size_t plan_group_length(const plan *steps, size_t index);

#endif
