// A live state, and one update of its hash, for the files that implement them.
#ifndef RETICK_GAME_STATE_INTERNAL_H
#define RETICK_GAME_STATE_INTERNAL_H

#include "game/state_nodes.h"

enum {
    BLOCK_HEADER_BYTES = 16 // before a block; the heap writes them when it frees or resizes it
};

struct live_state {
    live_state_desc desc;
    graph_types *types;
    state_groups groups;
    state_nodes nodes;
    uint32_t update_count;
    size_t term_count; // of the latest update that read everything
    bool tracks_pages;
};

// A pointer to something that no node covers yet.
typedef struct pending_pointer {
    state_target target;
    uintptr_t address;
    uint64_t key;
    node_id from;
    uint32_t reading;
    bool counts;
} pending_pointer;

typedef struct state_update {
    live_state *state;
    state_nodes *nodes;
    state_reader reader;
    node_id current;
    node_id last_part; // of the current node, among those that this reading has kept or made
    size_t term_count;
    ARRAY_OF(pending_pointer) pending[RANK_COUNT];
} state_update;

// state_identity.c: what pointers stand for.

// The record by which a pointer into a block or a variable is compared, or NULL if it has none yet.
block_record *identity_find(const state_nodes *nodes, const state_reader *reader,
                            graph_target target, const state_place *pointer, uintptr_t address);
uint64_t identity_of(const block_record *record, uintptr_t address);
void identity_add_root(void *context, const state_place *root);
// Records the block that a container's elements lie in. NULL if it is no block of their own.
block_record *identity_note_storage(state_update *update, const state_place *stored);
void identity_read_pointer(state_reader *reader, const state_place *pointer, uintptr_t address);
// Makes and queues the nodes for the pending pointers of the best rank. False if none is pending.
bool identity_follow_pending(state_update *update);
// False if the object's block has been freed. Otherwise the object follows any change of its size.
bool identity_refresh(const graph_memory *memory, state_node *node);

// state_parts.c: large arrays and containers.

bool parts_take(state_reader *reader, const state_place *at, const container_view *view);
// Reads a node of any kind again.
void parts_read_node(state_update *update, node_id id);

static inline state_place place_of_node(const state_node *node) {
    bool is_piece = node->kind == NODE_PIECE;
    return (state_place){node->object,
                         node->group,
                         node->key,
                         is_piece ? node->detail : 0,
                         node->is_unordered,
                         .depth = node->depth,
                         .step = is_piece ? PLACE_PIECE : PLACE_WHOLE};
}

static inline void update_add_term(state_update *update, node_id id, uint64_t key, uint64_t bits) {
    uint64_t term = state_mix(key, bits);
    node_at(update->nodes, id)->sum += term;
    update->nodes->sum += term;
    update->term_count++;
}

static inline void update_depend_on(const state_update *update, uintptr_t start, size_t size) {
    if (update->state->tracks_pages) {
        state_depend_on_pages(update->nodes, update->current, (sandbox_span){start, size});
    }
}

#endif
