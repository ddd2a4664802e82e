// Recycles the blocks that pages and tree nodes live in, so that a steady tick allocates nothing.
#ifndef RETICK_WORLD_POOL_H
#define RETICK_WORLD_POOL_H

#include "world/memory.h"

enum {
    RT_POOL_CLASSES = 256
};

typedef struct rt_pool {
    rt_memory *memory;
    void *spare[RT_POOL_CLASSES];
} rt_pool;

// The block is unset.
void *rt_pool_take(rt_pool *pool, size_t size);
void rt_pool_give(rt_pool *pool, void *block, size_t size);
// Frees the blocks that were given back.
void rt_pool_free(rt_pool *pool);

#endif
