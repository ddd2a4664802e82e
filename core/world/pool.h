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
#define RT_SEPARATE_BLOCKS 1 // or an overrun would land in the next block, unseen
#else
#define ASAN_POISON_MEMORY_REGION(block, size) ((void)(block), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(block, size) ((void)(block), (void)(size))
#define RT_SEPARATE_BLOCKS 0
#endif

enum {
    RT_LINE_BYTES = 64,
    RT_POOL_CLASSES = 112, // up to a page of the largest type
};

// The spare blocks of one size class. All zero is empty.
typedef struct rt_free_list {
    void *spare;
    uint32_t doublings;
} rt_free_list;

typedef struct rt_pool {
    rt_memory *memory;
    struct rt_slab *slabs;
    size_t taken; // blocks
    rt_free_list free_lists[RT_POOL_CLASSES];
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
bool rt_pool_refill(rt_pool *pool, rt_free_list *free_list, uint32_t size_class);

// Blocks that should lie together can have a free list of their own. The block is uninitialized.
static inline void *rt_free_list_take(rt_pool *pool, rt_free_list *free_list, size_t size) {
    if (!free_list->spare && !rt_pool_refill(pool, free_list, rt_pool_class(size))) {
        return NULL;
    }
    void *block = free_list->spare;
    ASAN_UNPOISON_MEMORY_REGION(block, size);
    free_list->spare = *(void **)block;
    rt_prefetch(free_list->spare);
    pool->taken++;
    return block;
}

static inline void rt_free_list_give(rt_pool *pool, rt_free_list *free_list, void *block,
                                     size_t size) {
    *(void **)block = free_list->spare;
    free_list->spare = block;
    pool->taken--;
    ASAN_POISON_MEMORY_REGION(block, size);
}

static inline void *rt_pool_take(rt_pool *pool, size_t size) {
    return rt_free_list_take(pool, &pool->free_lists[rt_pool_class(size)], size);
}

static inline void rt_pool_give(rt_pool *pool, void *block, size_t size) {
    rt_free_list_give(pool, &pool->free_lists[rt_pool_class(size)], block, size);
}

// Frees nothing while any block is out, so that a lost reference still shows as a leak.
void rt_pool_free(rt_pool *pool);

#endif
