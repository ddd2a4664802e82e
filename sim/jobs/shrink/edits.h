// The ways to make a plan smaller. They know nothing of whether the result still fails.
#ifndef RETICK_SHRINK_EDITS_H
#define RETICK_SHRINK_EDITS_H

#include "model/plan.h"

// A part of an input or a command that can be reset to its default by itself.
typedef struct value_part {
    const char *command; // NULL for the input
    uint32_t offset, size;
    const uint8_t *defaults;
} value_part;

typedef struct edit_context {
    const plan *steps;
    const value_part *parts;
    size_t part_count;
    bool runs_past_failure; // so that the time after its last action can be cut too
} edit_context;

// The edits of a pass are numbered from 0, roughly from the largest to the smallest. Each makes the
// plan strictly smaller in some way and larger in none, so that shrinking terminates.
typedef struct edit_pass {
    size_t (*count)(const edit_context *from);
    // Changes a copy of the plan. False if this edit has nothing to change.
    bool (*apply)(const edit_context *from, size_t index, plan *copy);
} edit_pass;

// The passes in the order to try them. The last has no functions.
extern const edit_pass edit_passes[];

#endif
