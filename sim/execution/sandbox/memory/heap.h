// An allocator whose addresses follow from its settings and the requests alone.
#ifndef RETICK_SANDBOX_MEMORY_HEAP_H
#define RETICK_SANDBOX_MEMORY_HEAP_H

#include "sandbox/heap_guard.h"
#include "sandbox/heap_mirror.h"
#include "sandbox/memory/block_table.h"

enum {
    HEAP_CLASSES = 120
};

typedef struct heap {
    uintptr_t start, end; // the mapped region
    uintptr_t low, high;  // the part that has been divided into blocks
    bool descends, shuffles;
    bool is_damaged; // a free block's header was found overwritten
    uint64_t random;
    size_t live_bytes, limit_bytes;
    uintptr_t free_blocks[HEAP_CLASSES];
    block_table table; // only the game's heap has one

    const sandbox_heap_guard *guard;      // NULL unless it has red zones and a quarantine
    uintptr_t oldest_freed, newest_freed; // the blocks in quarantine
    size_t quarantined_bytes;

    const sandbox_heap_mirror *mirror; // NULL unless its blocks have second places
    uintptr_t middle, mirrored_end;    // the blocks between these two have one
    uintptr_t mirror_sum;              // of a block's start and the end of its other place
} heap;

typedef enum heap_status {
    HEAP_LIVE,
    HEAP_FREED,
    HEAP_UNKNOWN, // never allocated, or its header is overwritten
} heap_status;

bool heap_map(heap *self, uintptr_t start, const sandbox_environment *environment);
// Makes it list its blocks, and guard them if that is on. Call it before the first allocation.
bool heap_keep_table(heap *self);
// Call before unmapping the region.
void heap_close(heap *self);

// `alignment` is 0 or a power of two. NULL past the limit, or if the heap is damaged.
void *heap_allocate(heap *self, size_t size, size_t alignment, uint8_t fill, sandbox_site site);
heap_status heap_check(const heap *self, const void *memory);
// These take live blocks only.
size_t heap_size_of(const heap *self, const void *memory);
// A mark lasts until the block is freed.
void heap_mark(const heap *self, void *memory);
bool heap_is_marked(const heap *self, const void *memory);
bool heap_resize_in_place(heap *self, void *memory, size_t size, uint8_t fill);
void heap_free(heap *self, void *memory, uint8_t fill, sandbox_site site);

#endif
