// Cuts a pool's blocks from slabs, which double in size as a class is used more.
#include "world/pool.h"

enum {
    MAX_SLAB_BYTES = 1 << 17
};

typedef struct rt_slab {
    struct rt_slab *next;
    size_t size;
} rt_slab;

static uint64_t block_bytes(uint32_t size_class) {
    uint64_t lines = size_class <= 8
                         ? size_class
                         : (uint64_t)(5 + (size_class - 1) % 4) << ((size_class - 1) / 4 - 1);
    return (lines + 1) * RT_LINE_BYTES;
}

bool rt_pool_refill(rt_pool *pool, rt_free_list *free_list, uint32_t size_class) {
    uint64_t block = block_bytes(size_class);
    if (block > SIZE_MAX / 2) {
        pool->memory->exhausted = true;
        return false;
    }
    size_t count = (size_t)1 << free_list->doublings;
    size_t size = RT_LINE_BYTES + count * (size_t)block;
    rt_slab *slab = rt_alloc_raw(pool->memory, size);
    if (!slab) {
        return false;
    }
    *slab = (rt_slab){pool->slabs, size};
    pool->slabs = slab;
    if (!RT_SEPARATE_BLOCKS && 2 * count * block <= MAX_SLAB_BYTES) {
        free_list->doublings++;
    }

    uint8_t *first = (uint8_t *)(slab + 1);
    first += (0 - (uintptr_t)first) % RT_LINE_BYTES;
    for (size_t i = count; i-- > 0;) {
        void *spare = first + i * block;
        *(void **)spare = free_list->spare;
        free_list->spare = spare;
    }
    ASAN_POISON_MEMORY_REGION(slab + 1, size - sizeof *slab);
    return true;
}

void rt_pool_free(rt_pool *pool) {
    while (pool->slabs && pool->taken == 0) {
        rt_slab slab = *pool->slabs;
        ASAN_UNPOISON_MEMORY_REGION(pool->slabs, slab.size);
        rt_free(pool->memory, pool->slabs, slab.size);
        pool->slabs = slab.next;
    }
    *pool = (rt_pool){.memory = pool->memory};
}
