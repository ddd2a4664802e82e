// Lists the elements of a container or a string, whatever state its memory is in.
#ifndef RETICK_GRAPH_CONTAINERS_H
#define RETICK_GRAPH_CONTAINERS_H

#include "graph/object.h"

typedef struct container_view {
    bool is_damaged; // it is unset, freed or overwritten, and then has no elements
    size_t count;
    uint64_t code;                 // for a std::function: says which one it holds, on any machine
    const graph_shape *item;       // untyped for a string and for vector<bool>
    sandbox_span data;             // all the elements, if they lie together
    ARRAY_OF(uintptr_t) elements;  // otherwise, the address of each
    size_t node_header_bytes;      // before each of those; 0 for a deque
    sandbox_span buffer;           // with the spare capacity; or the buckets, or a deque's map
    ARRAY_OF(sandbox_span) chunks; // of a deque
} container_view;

container_view container_read(const graph_memory *memory, graph_object container);
void container_view_free(container_view *view);
// For one of `elements`.
graph_object container_element(const graph_memory *memory, const container_view *view,
                               size_t index);
// The part of an element by which a map or a set finds it.
graph_object container_key(graph_object element);

static inline bool container_has_keys(const graph_shape *shape) {
    return shape->library.kind == LIBRARY_TREE || shape->library.kind == LIBRARY_HASH_TABLE;
}

#endif
