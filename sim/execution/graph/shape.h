// A type as the graph sees it: bases are merged into their class, and containers have no members.
#ifndef RETICK_GRAPH_SHAPE_H
#define RETICK_GRAPH_SHAPE_H

#include "graph/library_types.h"

enum {
    MAX_VIRTUAL_BASES = 32
};

typedef enum shape_kind {
    SHAPE_NUMBER,
    SHAPE_POINTER, // a reference and a smart pointer too
    SHAPE_BYTES,   // a plain union, or memory of an unknown type
    SHAPE_ARRAY,
    SHAPE_RECORD,
    // At most one of its parts is in use: an optional, a variant, a Rust enum, or a union that can
    // point to a container.
    SHAPE_CHOICE,
    SHAPE_CONTAINER,
} shape_kind;

typedef struct graph_shape graph_shape;

typedef struct shape_part {
    const char *name; // NULL if paths leave it out
    const graph_shape *shape;
    size_t offset;
    uint32_t first_bit, bit_count;
    uint32_t origin; // the virtual base that the offset counts from, from 1; or 0 for the object
    bool is_default; // of a choice: in use if no other part's selector matches
    uint64_t selector;
    const char *file; // of its declaration; may be NULL
    int line;
} shape_part;

typedef struct shape_base {
    virtual_base base;
    uint32_t origin; // these two locate the vtable pointer that leads to it
    size_t offset;
} shape_base;

struct graph_shape {
    shape_kind kind;
    const data_type *type; // NULL for memory of an unknown type
    size_t size;
    ARRAY_OF(shape_part) parts;
    ARRAY_OF(shape_base) virtual_bases; // direct and indirect
    library_type library;               // a choice's selector is described here too
    const graph_shape *item;            // use shape_item
    bool has_item;
    bool has_edges;    // it may hold an address, even if only in a wide number or in bytes
    bool has_pointers; // it has a pointer among its own bytes
    bool is_polymorphic;
    bool is_flexible; // its last part is an array that reaches to the end of the block
    bool is_entry;    // of a map: its parts are the key and the value
};

// Holds the shapes of one image, and what has been learnt about its code. It outlives sandboxes.
typedef struct graph_types {
    type_reader reader;
    word_map by_type;     // to shapes
    word_map by_question; // to the shapes that inference has found, or to `untyped`
    ARRAY_OF(graph_shape *) shapes;
    ARRAY_OF(char *) names;
    graph_shape untyped;
} graph_types;

// Use one for all machines of an image, as it saves reading the debug information again.
graph_types *graph_types_open(void);
// Close its graphs and memories first. NULL is allowed.
void graph_types_close(graph_types *types);

// NULL gives the untyped shape.
const graph_shape *shape_of(graph_types *types, const data_type *type);
// What an array or a container holds, or a pointer points to. It is untyped for void.
const graph_shape *shape_item(graph_types *types, const graph_shape *shape);
// Each compilation unit has its own copy of a type.
bool shape_is_same(const graph_shape *left, const graph_shape *right);
// Writes such as "Unit *" or "int[4]", and nothing for an unknown type.
void shape_format(graph_types *types, const graph_shape *shape, char *text, size_t capacity);

// Shapes are kept in maps as numbers.
static inline const graph_shape *shape_from_word(uint64_t word) {
    return (const graph_shape *)(uintptr_t)word; // NOLINT(performance-no-int-to-ptr)
}

// Whether it is a 64-bit integer, in which games do keep addresses.
static inline bool shape_is_wide_integer(const graph_shape *shape) {
    return shape->kind == SHAPE_NUMBER && shape->has_edges;
}

#endif
