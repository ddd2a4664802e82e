// Finds the parts that lead to a place in a graph. Only this folder includes it.
#ifndef RETICK_GRAPH_PATHS_H
#define RETICK_GRAPH_PATHS_H

#include "graph/nodes.h"
#include "graph/text.h"

// The route from the place's node to the innermost part that holds all of it. Returns the last
// step.
const route_step *path_route(const graph *self, graph_place place, route *found);
// Writes "a block that was allocated in ...".
void path_add_block(text_out *out, const graph_memory *memory, const sandbox_block *block);
// Whether it is a block, or a part of one, that is named by its allocation site.
bool path_is_anonymous(const graph_node *node);

#endif
