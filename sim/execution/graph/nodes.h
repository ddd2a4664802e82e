// Stores a graph's nodes, and finds them by address. Only this folder includes it.
#ifndef RETICK_GRAPH_NODES_H
#define RETICK_GRAPH_NODES_H

#include "graph/graph.h"

// The nodes of one block, of all variables, or inside one node form a treap, ordered by address.
typedef struct stored_node {
    graph_node node;
    graph_node_id children[2], inner;
    graph_node_id rest[2]; // the untyped bytes before and after it
} stored_node;

typedef struct block_state {
    graph_node_id top;   // the root of its treap
    graph_node_id owner; // has the container that allocated the whole block; or 0
    uintptr_t container;
} block_state;

struct graph {
    const graph_memory *memory;
    ARRAY_OF(stored_node) nodes;         // the first is unused
    block_state *blocks;                 // the heap's, and then the mappings'
    graph_node_id variables;             // the root of their treap
    ARRAY_OF(uintptr_t) unaligned_slots; // sorted
    uintptr_t instance;
};

graph *nodes_open(const graph_memory *memory);
size_t nodes_block_index(const graph *self, const sandbox_block *block);
// The root of the treap that has the outermost nodes of a block or, for NULL, the variables.
graph_node_id nodes_top(const graph *self, const sandbox_block *block);
// Adds it inside `outer` or, if that is 0, to the block. It must overlap no node there.
graph_node_id nodes_insert(graph *self, const sandbox_block *block, graph_node_id outer,
                           graph_node node);

// These search one treap, and return 0 if it has no such node.
graph_node_id nodes_overlapping(const graph *self, graph_node_id root, uintptr_t address,
                                size_t size);
graph_node_id nodes_first_from(const graph *self, graph_node_id root, uintptr_t address);
// The node that a container or a pointer at `slot` has led to at this address, or 0.
graph_node_id nodes_child_at(const graph *self, graph_node_id parent, uintptr_t slot,
                             uintptr_t address);

#endif
