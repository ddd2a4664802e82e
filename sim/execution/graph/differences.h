// Stores the matches and the tree of differences of a comparison. Only this folder includes it.
#ifndef RETICK_GRAPH_DIFFERENCES_H
#define RETICK_GRAPH_DIFFERENCES_H

#include "graph/compare.h"

// For a node of the left graph: what led to its match, which may not be its own parent.
typedef struct match_origin {
    graph_node_id node;
    graph_difference_id group; // of the matched node; 0 until it has a difference
    uintptr_t slot;            // 0 for untyped bytes beside `node`
} match_origin;

struct graph_comparison {
    const graph *graphs[2];
    graph_compare_options options;
    graph_node_id *counterparts[2];
    match_origin *origins;
    ARRAY_OF(graph_difference) differences;
    ARRAY_OF(graph_difference_id) last_children;
    word_map groups; // by the digest of their place
    size_t leaf_count;
};

graph_comparison *differences_open(const graph *left, const graph *right,
                                   graph_compare_options options);
// Adds a leaf, with any groups that lead to it. It lies in or under `within`, of the left graph.
void differences_add(graph_comparison *self, graph_difference_kind kind, graph_place left,
                     graph_place right, graph_place within);
// Counts the leaves of each group.
void differences_finish(graph_comparison *self);

#endif
