// Where a machine's memory begins, for telling a piece of an address from other values.
#ifndef RETICK_SANDBOX_REGIONS_H
#define RETICK_SANDBOX_REGIONS_H

#include "sandbox.h"

enum {
    SANDBOX_REGION_STARTS = 5
};

// Its image, its stack, the game's heap, that of sandbox_alloc, and its mappings. Machines with
// ascending heaps that make the same calls have everything at the same offsets from these.
typedef struct sandbox_regions {
    uintptr_t starts[SANDBOX_REGION_STARTS];
} sandbox_regions;

sandbox_regions sandbox_get_regions(const sandbox *box);

#endif
