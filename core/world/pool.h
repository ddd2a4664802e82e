// Recycles the blocks that pages and tree nodes live in, so that a steady tick allocates nothing.
// Blocks start on a cache line, and those of one size lie side by side, which keeps a system's
// pages in one stream for the processor to fetch ahead.
#ifndef RETICK_WORLD_POOL_H
#define RETICK_WORLD_POOL_H

#include "world/mask.h"
#include "world/memory.h"

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define RT_HAS_ASAN 1
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(RT_HAS_ASAN)
#include <sanitizer/asan_interface.h>
#define RT_BLOCKS_APART 1 // or an overrun would land in the next block, unseen
#else
#define ASAN_POISON_MEMORY_REGION(block, size) ((void)(block), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(block, size) ((void)(block), (void)(size))
#define RT_BLOCKS_APART 0
#endif

enum {
    RT_LINE_BYTES = 64,
    RT_POOL_CLASSES = 112, // up to a page of the largest type
};

typedef struct rt_pool {
    rt_memory *memory;
    struct rt_slab *slabs;
    size_t taken; // blocks
    void *spare[RT_POOL_CLASSES];
    uint8_t doublings[RT_POOL_CLASSES];
} rt_pool;

// After a first line for a header, there are four classes to each power of two.
static inline uint32_t rt_pool_class(size_t size) {
    uint64_t lines = (size - 1) / RT_LINE_BYTES;
    if (lines <= 8) {
        return (uint32_t)lines;
    }
    uint32_t shift = rt_highest_bit(lines - 1) - 2;
    return shift * 4 + 1 + (uint32_t)((lines - 1) >> shift);
}

// False if memory ran out.
bool rt_pool_refill(rt_pool *pool, uint32_t size_class);

// The block is unset.
static inline void *rt_pool_take(rt_pool *pool, size_t size) {
    uint32_t size_class = rt_pool_class(size);
    if (!pool->spare[size_class] && !rt_pool_refill(pool, size_class)) {
        return NULL;
    }
    void *block = pool->spare[size_class];
    ASAN_UNPOISON_MEMORY_REGION(block, size);
    pool->spare[size_class] = *(void **)block;
    pool->taken++;
    return block;
}

static inline void rt_pool_give(rt_pool *pool, void *block, size_t size) {
    uint32_t size_class = rt_pool_class(size);
    *(void **)block = pool->spare[size_class];
    pool->spare[size_class] = block;
    pool->taken--;
    ASAN_POISON_MEMORY_REGION(block, size);
}

// Frees nothing while any block is out, so that a lost reference still shows as a leak.
void rt_pool_free(rt_pool *pool);

#endif
