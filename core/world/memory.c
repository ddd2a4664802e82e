// Allocation through the caller's allocator, growable buffers, and arenas.
#include "world/memory.h"

#include <stdlib.h>
#include <string.h>

void *rt_alloc_raw(rt_memory *memory, size_t size) {
    const rtk_allocator *allocator = &memory->allocator;
    size = size ? size : 1;
    void *block =
        allocator->allocate ? allocator->allocate(allocator->context, size) : malloc(size);
    if (!block) {
        memory->exhausted = true;
    }
    return block;
}

void *rt_alloc(rt_memory *memory, size_t size) {
    void *block = rt_alloc_raw(memory, size);
    return block ? memset(block, 0, size) : NULL;
}

void rt_free(rt_memory *memory, void *block, size_t size) {
    // A copy, as the block may be the one that holds `memory`.
    rtk_allocator allocator = memory->allocator;
    if (!allocator.allocate) {
        free(block);
    } else if (block && allocator.release) {
        allocator.release(allocator.context, block, size ? size : 1);
    }
}

bool rt_copy_desc(void *ours, size_t our_size, const void *theirs) {
    memset(ours, 0, our_size);
    if (!theirs) {
        return true;
    }
    uint32_t their_size;
    memcpy(&their_size, theirs, sizeof their_size);
    memcpy(ours, theirs, their_size < our_size ? their_size : our_size);
    return their_size >= sizeof their_size;
}

bool rt_buffer_grow(rt_buffer *buffer, size_t more) {
    uint8_t *data = NULL;
    size_t capacity = buffer->capacity * 2;
    if (buffer->memory && more < SIZE_MAX / 4 && buffer->size < SIZE_MAX / 4) {
        if (capacity < buffer->size + more + 64) {
            capacity = buffer->size + more + 64;
        }
        data = rt_alloc_raw(buffer->memory, capacity);
    }
    if (!data) {
        buffer->failed = true;
        return false;
    }
    if (buffer->data) {
        memcpy(data, buffer->data, buffer->size);
        rt_free(buffer->memory, buffer->data, buffer->capacity);
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

bool rt_buffer_reach(rt_buffer *buffer, size_t size) {
    if (size <= buffer->size) {
        return true;
    }
    size_t more = size - buffer->size;
    void *added = rt_buffer_add(buffer, more);
    return added && memset(added, 0, more);
}

void *rt_buffer_open(rt_buffer *buffer, size_t at, size_t size) {
    if (!rt_buffer_add(buffer, size)) {
        return NULL;
    }
    memmove(buffer->data + at + size, buffer->data + at, buffer->size - size - at);
    return buffer->data + at;
}

void rt_buffer_cut(rt_buffer *buffer, size_t at, size_t size) {
    if (size) {
        buffer->size -= size;
        memmove(buffer->data + at, buffer->data + at + size, buffer->size - at);
    }
}

void rt_buffer_free(rt_buffer *buffer) {
    if (buffer->memory) {
        rt_free(buffer->memory, buffer->data, buffer->capacity);
    }
    *buffer = rt_growing(buffer->memory);
}

typedef struct rt_chunk {
    struct rt_chunk *next;
    size_t capacity;
    _Alignas(16) uint8_t bytes[];
} rt_chunk;

enum {
    FIRST_CHUNK_BYTES = 4096,
    LARGEST_CHUNK_BYTES = 1 << 20
};

void *rt_arena_alloc(rt_arena *arena, size_t size) {
    size = rt_aligned(size);
    while (!arena->current || size > arena->current->capacity - arena->used) {
        rt_chunk **next = arena->current ? &arena->current->next : &arena->first;
        if (!*next) {
            size_t capacity = arena->current ? arena->current->capacity * 2 : FIRST_CHUNK_BYTES;
            capacity = capacity > LARGEST_CHUNK_BYTES ? LARGEST_CHUNK_BYTES : capacity;
            // With room to spare, so that a block that grows a little each round finds this again.
            capacity = capacity < size ? size + size / 2 : capacity;
            *next = rt_alloc_raw(arena->memory, sizeof(rt_chunk) + capacity);
            if (!*next) {
                return NULL;
            }
            (*next)->next = NULL;
            (*next)->capacity = capacity;
        }
        arena->current = *next;
        arena->used = 0;
    }
    arena->used += size;
    return arena->current->bytes + arena->used - size;
}

void *rt_arena_copy(rt_arena *arena, const void *bytes, size_t size) {
    void *copy = rt_arena_alloc(arena, size);
    return copy && size ? memcpy(copy, bytes, size) : copy;
}

void *rt_arena_array(rt_arena *arena, size_t count, size_t size) {
    if (size && count > SIZE_MAX / 4 / size) {
        arena->memory->exhausted = true;
        return NULL;
    }
    return rt_arena_alloc(arena, count * size);
}

size_t rt_arena_used(const rt_arena *arena) {
    size_t used = arena->used;
    for (const rt_chunk *chunk = arena->first; arena->current && chunk != arena->current;
         chunk = chunk->next) {
        used += chunk->capacity;
    }
    return used;
}

void rt_arena_reset(rt_arena *arena) {
    arena->current = NULL;
    arena->used = 0;
}

void rt_arena_free(rt_arena *arena) {
    while (arena->first) {
        rt_chunk *chunk = arena->first;
        arena->first = chunk->next;
        rt_free(arena->memory, chunk, sizeof(rt_chunk) + chunk->capacity);
    }
    rt_arena_reset(arena);
}
