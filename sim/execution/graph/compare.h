// Matches the nodes of two graphs by path, and lists how they differ as a tree.
//
// Variables match by name, members by name, elements by index or key, and the targets of pointers
// by the path that leads to them. Two pointers are equal if they lead to the same offset in
// matching nodes. Addresses, padding, capacity and the shape of a container's links never count.
#ifndef RETICK_GRAPH_COMPARE_H
#define RETICK_GRAPH_COMPARE_H

#include "graph/graph.h"

typedef struct graph_comparison graph_comparison;
typedef uint32_t graph_difference_id;

typedef struct graph_compare_options {
    // Skips a value that holds its own machine's fill byte on both sides, such as the spare room of
    // an array in C. In untyped memory that is decided for each byte.
    bool ignores_unset;
    bool ignores_order; // of the equal elements of two maps or sets
    size_t max_leaves;  // further ones are left out, though all nodes are matched; 0 is no limit
} graph_compare_options;

typedef enum graph_difference_kind {
    GRAPH_GROUP,   // a node, a member or an element, with differences in it or reached through it
    GRAPH_VALUE,   // a number, a run of numbers or bytes, a string, or one bit of a vector<bool>
    GRAPH_TARGET,  // a pointer leads to something else
    GRAPH_LENGTH,  // a container's; or a block's, and then the place is the whole node
    GRAPH_VARIANT, // an optional, a variant or a std::function holds something of another kind
    GRAPH_MISSING, // an element of a map or a set that one side lacks; there its node is 0
    GRAPH_ORDER,   // a map or a set lists its common elements in another order
} graph_difference_kind;

// Only a group has children. A pointer's or a container's group holds those of its nodes.
typedef struct graph_difference {
    graph_difference_kind kind;
    graph_place sides[2]; // the raw extent in the left graph and in the right
    graph_difference_id parent, first_child, next_sibling; // 0 is none
    uint32_t leaf_count;                                   // in its subtree
} graph_difference;

// Borrows the graphs, which must share their graph_types. It is linear, apart from sorting keys.
graph_comparison *graph_compare(const graph *left, const graph *right,
                                graph_compare_options options);
// NULL is allowed.
void graph_comparison_free(graph_comparison *self);

// The ids run from 0 to below this. 0 is a group with no place, whose children are the roots.
graph_difference_id graph_difference_count(const graph_comparison *self);
const graph_difference *graph_get_difference(const graph_comparison *self, graph_difference_id id);

typedef struct graph_difference_text {
    char path[GRAPH_PATH_BYTES];
    char values[2][GRAPH_PATH_BYTES];
} graph_difference_text;

graph_difference_text graph_describe_difference(const graph_comparison *self,
                                                graph_difference_id id);

// `side` is 0 for a node of the left graph, and 1 for one of the right.
// The node that matches it in the other graph, or 0.
graph_node_id graph_counterpart(const graph_comparison *self, int side, graph_node_id node);

#endif
