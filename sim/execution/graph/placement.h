// Decides whether an object that the walk has reached becomes a node. Only this folder includes it.
#ifndef RETICK_GRAPH_PLACEMENT_H
#define RETICK_GRAPH_PLACEMENT_H

#include "graph/nodes.h"

// What one pass of the walk has learnt about a block, too late for itself.
typedef struct block_lesson {
    uint32_t
        best_size; // a pointer to anything smaller waits for the pointer or owner that fits best
    bool is_arena; // it holds objects of several types, and is no array of the first
} block_lesson;

typedef struct placement {
    graph *result;
    block_lesson *lessons;                   // for each block; they last from pass to pass
    bool has_learnt;                         // so another pass would do better
    ARRAY_OF(const sandbox_block *) reached; // the blocks that have nodes
} placement;

// Adds the node, unless others cover its memory already. `block` is NULL in a variable.
void placement_offer(placement *self, const sandbox_block *block, graph_node node);
// Adds the variable at the address, if the graph lacks it. Returns where it ends.
uintptr_t placement_add_variable(placement *self, uintptr_t address);
// For a STORAGE item of this node.
void placement_note_storage(placement *self, graph_node_id owner, const graph_item *storage);
// Adds untyped nodes for what the block's nodes leave out, unless it is a container's own.
void placement_fill_block(placement *self, const sandbox_block *block);

#endif
