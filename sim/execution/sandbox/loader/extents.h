// Where a module's functions and variables begin and end, from its symbols and its unwind tables.
#ifndef RETICK_SANDBOX_LOADER_EXTENTS_H
#define RETICK_SANDBOX_LOADER_EXTENTS_H

#include "sandbox/loader/module.h"

typedef struct extent {
    uint64_t start, size;
    const char *name; // or NULL
} extent;

typedef struct module_extents {
    ARRAY_OF(extent) all;  // sorted, one for each start
    ARRAY_OF(extent) cold; // the parts that a compiler moved out of functions, as rarely run
} module_extents;

module_extents module_extents_read(const module *of);
void module_extents_free(module_extents *self);
// The one that holds the address, or NULL.
const extent *module_extent_at(const module_extents *self, uint64_t address);
bool extent_is_part_of(const extent *cold, const extent *function);

#endif
