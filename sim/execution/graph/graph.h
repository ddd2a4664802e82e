// A machine's memory as a graph of typed objects, in which any address has a path as in the source.
//
//     graph_types *types = graph_types_open();               once for an image
//     graph_memory *memory = graph_memory_open(types, box);  or graph_memory_snapshot
//     graph *state = graph_walk(memory, &(graph_roots){.instance = instance});
//     graph_name name = graph_name_of(state, address);       "world->paths.cache[17].cost"
//
// memory.h reads a machine or a snapshot, visit.h breaks one object down, and compare.h matches two
// graphs. Call sandbox_trace_allocations before a machine is created, so that its allocation sites
// reach past operator new and wrappers.
//
// A node is a variable, what a pointer leads to, the elements of a vector, or one element of
// another container. Its parent is the node that reaches it best: an owner before a plain pointer,
// a typed pointer before an untyped word, and a short path before a long one. Nodes don't overlap,
// except that those which a game keeps in an array of bytes, a union or untyped memory lie inside
// that node. A block that nothing reaches has no node.
#ifndef RETICK_GRAPH_GRAPH_H
#define RETICK_GRAPH_GRAPH_H

#include "graph/visit.h"

enum {
    GRAPH_PATH_BYTES = 256,
    GRAPH_SITE_BYTES = 400,
};

typedef struct graph graph;
typedef uint32_t graph_node_id; // from 1, each after its parent; 0 is none

typedef struct graph_roots {
    const void *instance;      // what an adapter's `create` returned, or NULL
    const char *instance_type; // its name; NULL: a global that points to it tells, or inference
    bool is_instance_only;     // variables are included only if the instance leads to them
} graph_roots;

// Borrows the memory, which must not change while the graph is in use. It never faults, whatever
// the memory holds, and its time and memory are linear in what it reaches.
graph *graph_walk(const graph_memory *memory, const graph_roots *roots);
// NULL is allowed.
void graph_free(graph *self);
const graph_memory *graph_get_memory(const graph *self);
// What the instance points to, with the type that a walk would give it.
graph_target graph_instance_of(const graph_memory *memory, const graph_roots *roots);

// ---- Nodes

typedef enum graph_link {
    GRAPH_LINK_VARIABLE, // a root, with no parent
    GRAPH_LINK_INSTANCE, // likewise; `slot` is the global that points to it, or 0
    GRAPH_LINK_OWNER,    // the smart pointer at `slot` points into it
    GRAPH_LINK_POINTER,  // the pointer or word at `slot` does
    GRAPH_LINK_ELEMENT,  // of the container at `slot`, from `index` on
    GRAPH_LINK_REST,     // untyped bytes beside its parent, in the same block
} graph_link;

typedef struct graph_node {
    graph_object object; // all of it can be read
    uintptr_t slot;
    graph_node_id parent;
    uint32_t index;
    graph_link link;
    bool is_inferred;
} graph_node;

// The ids run from 1 to this.
graph_node_id graph_node_count(const graph *self);
const graph_node *graph_get_node(const graph *self, graph_node_id node);

// An address in terms that mean the same on another machine, once the nodes are matched.
typedef struct graph_position {
    graph_node_id node; // the innermost that holds it, or the nearest in its block; or 0
    int64_t offset;     // from the node's start; outside it for an iterator or an end pointer
    // If the block holds only a container's internals, or several nodes of one, `node` and `offset`
    // give the container, and this is the offset in the block.
    bool is_in_storage;
    size_t storage_offset;
} graph_position;

graph_position graph_position_of(const graph *self, uintptr_t address);

// Calls back for each word in the range that points into this machine: typed pointers, the links of
// containers, and anything else that looks like an address, stale ones included. Whoever copies
// memory between machines must translate these. `address` is the word without any NaN-boxing.
void graph_each_pointer_slot(const graph *self, sandbox_span range,
                             void (*each)(void *context, uintptr_t slot, uintptr_t address),
                             void *context);

// ---- Names

// A part of a node.
typedef struct graph_place {
    graph_node_id node;
    uintptr_t address;
    size_t size;
    const graph_shape *shape; // picks among nested parts of one size; NULL means the innermost
    uint64_t bit; // of a bit-field, in its first byte; or 1 + an index in a vector<bool>
} graph_place;

// Long paths are shortened in the middle. A block of no type is named by where it was allocated.
void graph_format_path(const graph *self, graph_place place, char *text, size_t capacity);
// Writes such as 1.5, "iron", 3 elements, null or &world->units[2].
void graph_format_value(const graph *self, graph_place place, char *text, size_t capacity);

// It has no pointers, so a subprocess can return it. Text that isn't known is empty.
typedef struct graph_name {
    char path[GRAPH_PATH_BYTES]; // empty only outside all blocks and variables
    char type[128];              // empty for untyped memory
    char declared_at[96];        // of the innermost member or variable, such as "world.h:12"
    bool is_internal;            // in the links or spare room of the container that the rest names
    bool is_inferred;            // the type comes from the block's allocation site or size
    sandbox_span field;          // the bytes that `path` names
    char reached_from[GRAPH_PATH_BYTES]; // for an untyped block: the nearest typed path to it
    sandbox_block block;                 // live or freed; all zero outside the heap
    char allocated_at[GRAPH_SITE_BYTES];
} graph_name;

// Takes any value. It may read debug information, so keep it for the few addresses that are shown.
graph_name graph_name_of(const graph *self, uintptr_t address);
// Walks a live machine to name one address.
graph_name graph_name_in(sandbox *box, const graph_roots *roots, uintptr_t address);

#endif
