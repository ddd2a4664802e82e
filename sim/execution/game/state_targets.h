// Decides what the pointers of a lockstep game lead to, and where its state begins.
#ifndef RETICK_GAME_STATE_TARGETS_H
#define RETICK_GAME_STATE_TARGETS_H

#include "game/state_reader.h"

// Pointers are followed in this order, so that a block is read by the best type that is known.
typedef enum target_rank {
    RANK_WHOLE,     // to the start of a block that holds records or pointers
    RANK_PARTIAL,   // into a block, or to numbers
    RANK_UNORDERED, // from a place that differs between machines
    RANK_UNTYPED,
    RANK_COUNT,
} target_rank;

typedef struct state_target {
    graph_object object;
    const state_group *group;
    target_rank rank;
} state_target;

// The declared shape of what a pointer leads to. It is untyped for a mere word.
const graph_shape *state_pointee(const graph_memory *memory, const state_place *pointer);
// For a pointer into a live block or a variable. The object's size is 0 if there is none to read.
state_target state_target_of(const state_reader *reader, const state_place *pointer,
                             uintptr_t address);
// Whether an object that is already read has all that this pointer would add.
bool state_target_is_within(const graph_memory *memory, graph_object known,
                            const state_place *pointer, uintptr_t address);
// The same for what a pointer has been found to lead to.
bool state_covers(graph_object known, graph_object wanted);
// The value of a pointer that leads to nothing which is read.
uint64_t state_fixed_target(const graph_memory *memory, graph_target target, uintptr_t address);

// Visits the instance and, if the rules say so, each of the game's variables.
void state_each_root(const state_reader *reader, const live_state_desc *desc,
                     void (*each)(void *context, const state_place *root), void *context);

// The types of a machine's game, which all its copies share. Release each hold.
graph_types *state_types_hold(sandbox *box);
void state_types_release(const graph_types *types);

#endif
