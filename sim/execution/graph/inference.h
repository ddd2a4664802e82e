// Finds the type of an object from its vtable, from the code that allocated it, or from its size.
#ifndef RETICK_GRAPH_INFERENCE_H
#define RETICK_GRAPH_INFERENCE_H

#include "graph/object.h"

// The most derived object that has a vtable pointer at this address. Its size is 0 if there is
// none.
graph_object infer_from_vtable(const graph_memory *memory, uintptr_t address);
// The class whose member function lies at the address, or NULL.
const data_type *infer_class_of_function(const graph_memory *memory, uintptr_t address);

// These return NULL unless one struct has the block's size, and the block's pointers fit it.

// Looks among the structs to which the allocating function has a pointer.
const graph_shape *infer_from_site(const graph_memory *memory, const sandbox_block *block);
// Looks among all the game's structs. With `needs_pointer`, the block must hold at least one, as
// size alone proves little.
const graph_shape *infer_from_size(const graph_memory *memory, const sandbox_block *block,
                                   bool needs_pointer);

#endif
