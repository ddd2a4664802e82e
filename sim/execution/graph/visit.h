// Visits one object on its own, with no graph around it, and says what its pointers lead to.
//
// The values of an object are its NUMBER, BYTES and COUNT items, which leave out padding, spare
// capacity and the unused parts of variants. None of them depends on addresses, so with what each
// POINTER and ELEMENTS leads to, they can be hashed. They stay the same as long as the object's own
// bytes and its STORAGE do. Unset memory in a plain union, or in an array that a plain pointer
// leads to, can't be told from state, and is included.
#ifndef RETICK_GRAPH_VISIT_H
#define RETICK_GRAPH_VISIT_H

#include "graph/object.h"

typedef enum graph_item_kind {
    GRAPH_NUMBER,   // `value`
    GRAPH_BYTES,    // `bytes`, for all of `object`: numbers, characters or memory of unknown type
    GRAPH_COUNT,    // `value` is a container's length, or says which variant or function is held
    GRAPH_POINTER,  // `value` is its address. It may be a word of no type that looks like one.
    GRAPH_ELEMENTS, // `object` is one or more elements, to visit in turn; `value` is the first's
                    // index
    GRAPH_STORAGE,  // `object` is memory that a container or a shared_ptr has allocated, untyped
} graph_item_kind;

#define GRAPH_DAMAGED UINT64_MAX // the count of a container that is unset, freed or overwritten

typedef struct graph_item {
    graph_item_kind kind;
    graph_object object;
    uint64_t value;
    const uint8_t *bytes;
    graph_object
        container;    // of ELEMENTS and STORAGE. Those of a map or a set come in its own order.
    bool is_in_array; // a POINTER that is itself an item of an array
} graph_item;

typedef struct graph_visitor {
    void (*item)(void *context, const graph_item *item);
    void *context;
    bool skips_values; // only POINTER, ELEMENTS and STORAGE are wanted, which is much quicker
} graph_visitor;

// Gives the items in the order of their declaration, and nothing if the object can't be read.
void graph_visit(const graph_memory *memory, graph_object object, const graph_visitor *visitor);

// The address that an object of SHAPE_POINTER holds. An expired weak_ptr holds 0.
uintptr_t graph_pointer_value(const graph_memory *memory, graph_object pointer);

typedef enum graph_target_kind {
    GRAPH_TO_NUMBER,    // null, or another value that is no address: compare the value
    GRAPH_TO_CONSTANT,  // code, a vtable or a constant: compare the offset from the image's start
    GRAPH_TO_VARIABLE,  // likewise, and its contents can change
    GRAPH_TO_BLOCK,     // a live block, or just past its end
    GRAPH_TO_FREED,     // a freed block
    GRAPH_TO_ELSEWHERE, // a stack, or the memory of the harness or of the C library
} graph_target_kind;

typedef struct graph_target {
    graph_target_kind kind;
    const sandbox_block *block; // live or freed
    sandbox_span extent;        // of that block or variable
    graph_object object;        // its size is 0 unless graph_follow has found one
    bool is_inferred;           // its type isn't the declared one, nor from a vtable
} graph_target;

// Takes any value.
graph_target graph_classify(const graph_memory *memory, uintptr_t address);
// Also finds the object there, by what this one pointer tells. `pointer` is the shape of the
// POINTER item. A pointer to a base gives the whole object, and one to the start of a block of
// several items gives them all. If no type is known, the object is the whole block or variable.
graph_target graph_follow(const graph_memory *memory, const graph_shape *pointer,
                          uintptr_t address);
// The same for a plain pointer to this shape.
graph_target graph_follow_to(const graph_memory *memory, const graph_shape *pointee,
                             uintptr_t address);

#endif
