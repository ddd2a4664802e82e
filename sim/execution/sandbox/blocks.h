// Lists the blocks of a machine's heap and the game's own mappings, and where each was allocated.
#ifndef RETICK_SANDBOX_BLOCKS_H
#define RETICK_SANDBOX_BLOCKS_H

#include "sandbox/sandbox.h"

// Stands for the calls that led to an allocation. Equal calls give the same number on all machines
// of one process that run the same image. 0 is unknown.
typedef uint32_t sandbox_site;

typedef struct sandbox_block {
    uintptr_t start;
    size_t size;          // as requested; a freed block keeps it
    uint64_t serial : 62; // counts the machine's allocations from 1; 0 if it has never been used
    uint64_t is_live : 1;
    uint64_t is_mapping : 1; // from mmap; it leaves the list when it is unmapped
    sandbox_site site, free_site;
} sandbox_block;

// A view of a machine's blocks, which holds until its next call. Each list is sorted by address.
typedef struct sandbox_blocks {
    const sandbox_block *heap; // live, freed and unused ones
    size_t heap_count;
    const sandbox_block *mappings;
    size_t mapping_count;
    // Private: these speed up sandbox_block_at.
    const uint32_t *hints;
    uintptr_t hints_start;
    size_t hint_count, first_number;
} sandbox_blocks;

// Takes constant time.
sandbox_blocks sandbox_get_blocks(const sandbox *box);
// A copy that outlives the machine. Only a copy needs to be freed.
sandbox_blocks sandbox_blocks_copy(const sandbox_blocks *blocks);
void sandbox_blocks_free(sandbox_blocks *copy);

// The block that holds an address: a live one, or a freed one that hasn't been reused. Otherwise
// NULL. Takes any value, and constant time, or logarithmic time far inside a large block.
const sandbox_block *sandbox_block_at(const sandbox_blocks *blocks, uintptr_t address);

// Allocates an uninitialized block that the game may free, in or out of its calls. `alignment` is a
// power of two. NULL past the heap's limit.
void *sandbox_add_block(sandbox *box, size_t size, size_t alignment);

// ---- Allocation sites

enum {
    SANDBOX_SITE_CALLS = 32
};

// By default a site is only the call of malloc, which in C++ lies in operator new. While this is
// on, for all machines of the process, sites have the callers too. It moves no block.
void sandbox_trace_allocations(bool is_on);
// Writes the offset in the image of each call, innermost first, and returns how many.
size_t sandbox_site_calls(sandbox_site site, uint32_t offsets[SANDBOX_SITE_CALLS]);

#endif
