// Changes how a game's heap is laid out, for an experiment that looks for misuse of it. Each block
// gets a red zone on either side, a freed block keeps its contents and isn't reused for a long
// time, and realloc always moves.
#ifndef RETICK_SANDBOX_HEAP_GUARD_H
#define RETICK_SANDBOX_HEAP_GUARD_H

#include "sandbox/sandbox.h"

enum {
    SANDBOX_RED_ZONE_BYTES = 256
};

// Both are called within the game's call of the allocator, and may change the memory.
typedef struct sandbox_heap_guard {
    // The block holds `fill`, which is 0 for calloc, and its red zones hold zeros.
    void (*allocated)(sandbox_span block, uint8_t fill);
    void (*freed)(sandbox_span block);
} sandbox_heap_guard;

// Applies to the machines that are created from now on. It borrows the guard. NULL ends it.
void sandbox_guard_heaps(const sandbox_heap_guard *guard);
// Like memset, but it takes no memory for a huge block.
void sandbox_fill(sandbox_span memory, uint8_t byte);

#endif
