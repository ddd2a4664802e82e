// An object is memory with a shape. This finds its parts, and the one that holds an address.
#ifndef RETICK_GRAPH_OBJECT_H
#define RETICK_GRAPH_OBJECT_H

#include "graph/memory.h"

enum {
    ROUTE_STEPS = 48
};

typedef struct graph_object {
    uintptr_t address;
    size_t size;              // exceeds the shape's for an array, and with a flexible array member
    const graph_shape *shape; // of each item, if it is an array
    bool is_array;
} graph_object;

// An array's shape becomes that of its items.
graph_object object_make(const graph_shape *shape, uintptr_t address, size_t size);
size_t object_count(graph_object array);
graph_object object_item(graph_object array, size_t index);
// Whether a game may keep other objects in it: an array of bytes, a union, or untyped memory.
bool object_is_storage(graph_object object);

// Where a record begins, and where each of its virtual bases does; 0 if its vtable is invalid.
typedef struct record_origins {
    uintptr_t at[1 + MAX_VIRTUAL_BASES];
} record_origins;

void object_find_origins(const graph_memory *memory, graph_object record, record_origins *origins);
// For a record or a choice. The size is 0 if the part can't be found.
graph_object object_part(graph_object whole, const record_origins *origins, const shape_part *part);
// The part of a choice that is in use, or NULL.
const shape_part *object_chosen_part(const graph_memory *memory, graph_object choice);
// A number, without its neighbours if `part` is a bit-field. `part` may be NULL.
uint64_t object_number(const graph_memory *memory, graph_object number, const shape_part *part);

typedef struct route_step {
    graph_object object;
    const shape_part *part; // NULL for an array's item, and for the first step
    size_t index;
} route_step;

// From an object, which is the first step, to the innermost part that holds an address.
typedef struct route {
    route_step steps[ROUTE_STEPS];
    size_t count;
} route;

// `bit` picks among the bit-fields of one byte. Returns the last step.
const route_step *route_find(const graph_memory *memory, graph_object from, uintptr_t address,
                             uint32_t bit, route *found);

#endif
