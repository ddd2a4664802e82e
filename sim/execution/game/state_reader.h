// Breaks one object of a lockstep game down into values and pointers, each with its group and key.
#ifndef RETICK_GAME_STATE_READER_H
#define RETICK_GAME_STATE_READER_H

#include "game/live_state.h"
#include "game/state_groups.h"
#include "graph/containers.h"
#include "graph/visit.h"

// A part of the object that is being read. It lasts for the call that receives it.
typedef struct state_place {
    graph_object object;
    const state_group *group;
    uint64_t key;
    size_t first;      // the index of the first item, if the object is a piece of an array
    bool is_unordered; // it is within an element whose position differs between machines
    unsigned depth;

    // The step from the place around it, for paths.
    const struct state_place *outer;
    const shape_part *part;
    enum {
        PLACE_WHOLE,
        PLACE_PIECE,
        PLACE_PART,
        PLACE_ITEM,
        PLACE_KEYED,
        PLACE_OFFSET
    } step;
    size_t index;
} state_place;

typedef struct state_reader state_reader;

struct state_reader {
    const graph_memory *memory;
    state_groups *groups;
    bool with_ignored; // gives ignored values too, but nothing that lies behind them
    bool is_ended;     // set it to stop
    void *context;

    void (*value)(state_reader *self, const state_place *at, state_value_kind kind, uint64_t bits);
    void (*pointer)(state_reader *self, const state_place *at, uintptr_t address);
    // The rest is optional. This gets the memory that a container keeps outside itself.
    void (*storage)(state_reader *self, const state_place *at);
    // Offers an array or a container, with its `view` in a second call. Return true to deal with
    // it.
    bool (*take)(state_reader *self, const state_place *at, const container_view *view);
    // Gets plain numbers eight bytes at a time, in place of `value`.
    void (*word)(state_reader *self, uint64_t key, uint64_t bits);
    // Returns true to pass over an array of numbers that has no room for a pointer.
    bool (*skips)(state_reader *self, const state_place *array, const state_group *items);
};

void state_read(state_reader *self, const state_place *at);
// The elements of a container, without its length.
void state_read_elements(state_reader *self, const state_place *container,
                         const container_view *view);
// An element of a container whose nodes are linked.
state_place state_element(const state_reader *self, const state_place *container,
                          graph_object element, size_t index);

// Whether an item of this array has that key.
bool state_array_has_key(const state_place *array, uint64_t key);

// The key of a value or a pointer, under its group's rule.
static inline uint64_t state_key(const state_place *at) {
    return at->group->rule == RULE_ORDER ? at->group->id : at->key;
}

// A digest of an object's numbers and texts, without what its pointers lead to.
uint64_t state_digest_of(const graph_memory *memory, graph_object object);
// A number as it is compared: zero if it holds some machine's fill byte and nothing else.
uint64_t state_without_fill(uint64_t bits, size_t size, state_rule rule);

#endif
