// Sorts the values of a lockstep game into groups, by the paths that lead to them.
#ifndef RETICK_GAME_STATE_GROUPS_H
#define RETICK_GAME_STATE_GROUPS_H

#include "game/state_rules.h"
#include "graph/shape.h"

typedef struct state_group {
    char *name;  // such as "units[]->health"; empty for the instance
    uint64_t id; // a digest of the name
    state_rule rule;
    bool is_opaque;    // it stands for all of a library's memory from here on
    bool is_system;    // it has a type such as a lock, which is never compared
    const char *joint; // what comes between its name and a member's
    const struct state_group *outer;
    // Only for what a pointer or a container leads to.
    const graph_shape *shape;
    size_t untyped_size;
    unsigned depth;
} state_group;

// It owns the groups. Set `rules`, and leave the rest zero.
typedef struct state_groups {
    const state_rules *rules;
    word_map by_step;
    ARRAY_OF(state_group *) all;
} state_groups;

void state_groups_clear(state_groups *self);

// The instance's, for "", or a variable's.
const state_group *group_of_root(state_groups *self, const char *name);
const state_group *group_of_part(state_groups *self, const state_group *record,
                                 const shape_part *part);
// Of the word at an offset in memory that has no type.
const state_group *group_of_offset(state_groups *self, const state_group *block, size_t offset);
// A type that contains itself leads back to the group that it had before, so there are few groups.
const state_group *group_of_item(state_groups *self, const state_group *array,
                                 const graph_shape *item);
// `untyped_size` is the size of a target that has no type, and otherwise 0.
const state_group *group_of_target(state_groups *self, const state_group *pointer,
                                   const graph_shape *shape, size_t untyped_size);
const state_group *group_of_library(state_groups *self, const state_group *pointer);

// Combines a key with a number. It is quick, as it runs for every value.
static inline uint64_t state_mix(uint64_t key, uint64_t number) {
    uint64_t bits = (key ^ key >> 29) * 0xbf58476d1ce4e5b9u + number + 1;
    bits = (bits ^ bits >> 32) * 0x94d049bb133111ebu;
    return bits ^ bits >> 31;
}

#endif
