// Changes how a game's heap is laid out, for an experiment that moves some blocks and no others.
//
// The heap grows upwards, and each block has a second place below the heap's start, in the reverse
// order. A block takes one of its two places, and the other stays unused. So a moved block changes
// its order with every block that lay below it.
#ifndef RETICK_SANDBOX_HEAP_MIRROR_H
#define RETICK_SANDBOX_HEAP_MIRROR_H

#include "sandbox/blocks.h"

// Only the first 120 MiB of a heap have second places.
typedef struct sandbox_heap_mirror {
    uint64_t seed; // shifts the second places
    // It is called within each of the game's allocations. With NULL, the game's heap stays as it
    // is, and only the runtime's is made to ascend.
    bool (*moves)(sandbox_site site);
} sandbox_heap_mirror;

// Applies to the machines that are created from now on, in place of their heap_order. It borrows
// the mirror. NULL ends it.
void sandbox_mirror_heaps(const sandbox_heap_mirror *mirror);

#endif
