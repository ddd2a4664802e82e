// Pairs the elements of two maps or sets by their keys. Only this folder includes it.
#ifndef RETICK_GRAPH_KEYS_H
#define RETICK_GRAPH_KEYS_H

#include "graph/containers.h"
#include "graph/differences.h"

// For each element of the left view, 1 + the index of the right one with the same key, or 0. The
// caller frees it. A pointer in a key stands for the node that it leads to, if that is matched.
size_t *keys_pair(const graph_comparison *comparison, const container_view views[2]);

#endif
