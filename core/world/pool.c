// Recycles blocks by size class: four classes to each power of two.
#include "world/pool.h"

#include "world/mask.h"

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(block, size) ((void)(block), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(block, size) ((void)(block), (void)(size))
#endif

static uint32_t class_of(size_t size) {
    uint64_t last = size < 64 ? 63 : size - 1;
    uint32_t shift = rt_highest_bit(last) - 2;
    return shift * 4 + (uint32_t)(last >> shift & 3);
}

static size_t size_of(uint32_t size_class) {
    return (size_t)(5 + size_class % 4) << (size_class / 4);
}

static void *pop(rt_pool *pool, uint32_t size_class) {
    void *block = pool->spare[size_class];
    ASAN_UNPOISON_MEMORY_REGION(block, size_of(size_class));
    pool->spare[size_class] = *(void **)block;
    return block;
}

void *rt_pool_take(rt_pool *pool, size_t size) {
    uint32_t size_class = class_of(size);
    return pool->spare[size_class] ? pop(pool, size_class)
                                   : rt_alloc_raw(pool->memory, size_of(size_class));
}

void rt_pool_give(rt_pool *pool, void *block, size_t size) {
    uint32_t size_class = class_of(size);
    *(void **)block = pool->spare[size_class];
    pool->spare[size_class] = block;
    ASAN_POISON_MEMORY_REGION(block, size_of(size_class));
}

void rt_pool_free(rt_pool *pool) {
    for (uint32_t size_class = 0; size_class < RT_POOL_CLASSES; size_class++) {
        while (pool->spare[size_class]) {
            rt_free(pool->memory, pop(pool, size_class), size_of(size_class));
        }
    }
}
