// Matches nodes, and decides whether two pointers are equal. Only this folder includes it.
#ifndef RETICK_GRAPH_MATCHING_H
#define RETICK_GRAPH_MATCHING_H

#include "graph/differences.h"
#include "graph/nodes.h"

// The same part of two matched nodes. The sides differ only in their addresses.
typedef struct pair {
    graph_node_id node; // of the left graph
    graph_object left;
    uintptr_t right;
} pair;

typedef struct pointer_pair {
    pair slots;
    uintptr_t addresses[2];
} pointer_pair;

typedef struct matching {
    graph_comparison *result;
    const graph_memory *memories[2];
    ARRAY_OF(graph_node_id) matched;  // left nodes, in the order in which to compare them
    ARRAY_OF(pointer_pair) undecided; // their targets may yet be matched by another path
} matching;

// Matches two nodes, if both exist, are unmatched and have the same type. `origin` is the left node
// that leads to them, and `slot` its pointer or container, or 0.
void matching_add(matching *self, graph_node_id left, graph_node_id right, graph_node_id origin,
                  uintptr_t slot);
// Matches the variables at this offset in the images.
void matching_add_variable(matching *self, uintptr_t left_address);
void matching_report(matching *self, graph_difference_kind kind, pair both, uint64_t bit);

// Matches the targets if these pointers are the paths to them, and else reports or keeps the pair.
void matching_compare_pointers(matching *self, pointer_pair pointers);
// Matches the targets of an undecided pair, if nothing else has.
void matching_follow_undecided(matching *self, pointer_pair pointers);
// Reports those that lead to different things. Call it when all matches are made.
void matching_decide(matching *self);

#endif
