// Records a heap's blocks apart from the heap, where the game's stray writes don't reach.
#ifndef RETICK_SANDBOX_MEMORY_BLOCK_TABLE_H
#define RETICK_SANDBOX_MEMORY_BLOCK_TABLE_H

#include "sandbox/blocks.h"

// All zero is a table that records nothing.
typedef struct block_table {
    sandbox_span memory; // holds the three arrays
    sandbox_block *records, *mappings;
    uint32_t *hints;   // for each part of the heap, the first record in it, counted from 1; or 0
    uintptr_t start;   // of the heap
    size_t first, end; // the records in use, which grow in the same direction as the heap
    size_t middle;     // the first record above a mirrored heap's start
    size_t mapping_count;
    uint64_t serial;
    bool descends;
    bool has_protected; // the game has taken read access away from some memory
} block_table;

// For the game's heap in this region. On failure errno says why.
bool block_table_map(block_table *self, sandbox_span region, bool descends);
void block_table_unmap(block_table *self);
sandbox_blocks block_table_view(const block_table *self);

// The heap has grown by `count` unused blocks. `first` is the lowest address that one hands out.
void block_table_add(block_table *self, uintptr_t first, size_t stride, size_t count);
// For a mirrored heap, which grows both ways from an address, and downwards by one block at a time.
void block_table_start_at(block_table *self, uintptr_t middle);
void block_table_add_below(block_table *self, uintptr_t lowest);
// `lowest` is as above; an aligned block starts higher.
void block_table_allocated(block_table *self, uintptr_t lowest, uintptr_t start, size_t size,
                           sandbox_site site);
void block_table_resized(block_table *self, uintptr_t start, size_t size);
void block_table_freed(block_table *self, uintptr_t start, sandbox_site site);

void block_table_mapped(block_table *self, sandbox_span pages, sandbox_site site);
void block_table_unmapped(block_table *self, sandbox_span pages);

#endif
