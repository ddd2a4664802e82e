// The objects of a lockstep game that have been reached, and which memory each was read from.
//
// The hash is the sum of a term for each value, so a node can be read again on its own. A large
// array or container is divided into parts for that purpose, which doesn't change the sum.
#ifndef RETICK_GAME_STATE_NODES_H
#define RETICK_GAME_STATE_NODES_H

#include "game/state_targets.h"

typedef uint32_t node_id; // from 1; 0 is none

typedef enum node_kind {
    NODE_FREE,
    NODE_OBJECT,  // a root, or what a pointer leads to; it lasts until its block is freed
    NODE_PIECE,   // of an array
    NODE_DEQUE,   // its parts are its chunks
    NODE_LINKED,  // a map, a set or a list, whose parts are found through their links
    NODE_ELEMENT, // of such a container
} node_kind;

typedef struct state_node {
    graph_object object;
    const state_group *group;
    uint64_t key;
    uint64_t sum;    // of its own terms
    uint64_t serial; // of its block; for a deque, a digest of its own bytes
    size_t detail;   // a piece's first index, or the size of an object's or an element's block
    node_id parent, first_part, next, previous;
    uint32_t reading; // which reading was its latest
    uint32_t read_at; // the update that made it
    uint16_t link_bytes;
    uint8_t kind, depth;
    bool is_unordered, is_queued;
} state_node;

// What a pointer into a block stands for. It outlasts the block, until that is used again.
typedef struct block_record {
    uint64_t serial, identity;
    uintptr_t start; // from which offsets count
    node_id node;    // 0 for the storage of a small container
    uint32_t readers;
} block_record;

// An entry in a list of the nodes that depend on a page, or that point into a block.
typedef struct node_reader {
    node_id node;
    uint32_t reading, next;
} node_reader;

// All zero is empty.
typedef struct state_nodes {
    ARRAY_OF(state_node) all;
    node_id first_free;
    uint64_t sum;
    uint32_t reading_count;
    ARRAY_OF(node_id) queue; // to read again

    ARRAY_OF(block_record) blocks;
    word_map by_block, by_address; // to those records: of blocks, and of further objects in them

    ARRAY_OF(node_reader) readers;
    size_t readers_kept;
    word_map by_page; // to the first reader, plus 1
} state_nodes;

void state_clear_nodes(state_nodes *self);

// The address holds until the next node is added.
static inline state_node *node_at(const state_nodes *self, node_id id) {
    return &self->all.items[id - 1];
}

// Adds it as a part of `parent`, if that isn't 0, and after `previous`, if that isn't.
node_id state_add_node(state_nodes *self, state_node made, node_id parent, node_id previous);
// Removes it with its parts. The terms of a part leave the sum. Those of an object stay, as a frame
// may keep an object alive for longer on one machine.
void state_remove_node(state_nodes *self, node_id id);
// Takes its own terms out of the sum, and forgets what it depends on.
void state_begin_reading(state_nodes *self, node_id id);
void state_queue_node(state_nodes *self, node_id id);

// NULL if there is none. The address holds until the next record is made.
block_record *state_find_record(const state_nodes *self, const word_map *map, uintptr_t address);
block_record *state_make_record(state_nodes *self, word_map *map, uintptr_t address);

void state_depend_on_pages(state_nodes *self, node_id id, sandbox_span memory);
void state_depend_on_block(state_nodes *self, node_id id, block_record *block);
// These queue the nodes that depend on them.
void state_note_written(state_nodes *self, sandbox_span pages);
void state_note_reused(state_nodes *self, block_record *block);
// Frees the entries of earlier readings, if there are many.
void state_tidy_nodes(state_nodes *self);

#endif
