// Allocation through the caller's allocator, growable buffers, and arenas.
#ifndef RETICK_WORLD_MEMORY_H
#define RETICK_WORLD_MEMORY_H

#include <retick/base.h>

// A failure is remembered here, so inner code only has to survive a NULL, and entry points report
// it.
typedef struct rt_memory {
    rtk_allocator allocator;
    bool exhausted;
} rt_memory;

void *rt_alloc(rt_memory *memory, size_t size); // zeroed
void *rt_alloc_raw(rt_memory *memory, size_t size);
void rt_free(rt_memory *memory, void *block, size_t size);

// Only a hint, so any address will do.
static inline void rt_prefetch(const void *address) {
#if defined(__GNUC__)
    __builtin_prefetch(address);
#else
    (void)address;
#endif
}

static inline size_t rt_aligned(size_t size) {
    return (size + 15) & ~(size_t)15;
}

// Copies a caller's descriptor that starts with struct_size, and may be older or newer than ours.
// NULL gives zeroes. False if struct_size was never set.
bool rt_copy_desc(void *ours, size_t our_size, const void *theirs);

// Without `memory` it is a fixed piece of the caller's storage.
typedef struct rt_buffer {
    rt_memory *memory;
    uint8_t *data;
    size_t size, capacity;
    bool failed;
} rt_buffer;

static inline rt_buffer rt_growing(rt_memory *memory) {
    return (rt_buffer){.memory = memory};
}

static inline rt_buffer rt_fixed(void *storage, size_t capacity) {
    return (rt_buffer){.data = storage, .capacity = capacity};
}

bool rt_buffer_grow(rt_buffer *buffer, size_t more);

// Returns the new bytes, unset, or NULL.
static inline void *rt_buffer_add(rt_buffer *buffer, size_t size) {
    if ((size > buffer->capacity - buffer->size || !buffer->data) &&
        !rt_buffer_grow(buffer, size)) {
        return NULL;
    }
    buffer->size += size;
    return buffer->data + buffer->size - size;
}

// Makes it at least this long, with zeroes.
bool rt_buffer_reach(rt_buffer *buffer, size_t size);
// Opens a gap of unset bytes, and returns it, or NULL.
void *rt_buffer_open(rt_buffer *buffer, size_t at, size_t size);
void rt_buffer_cut(rt_buffer *buffer, size_t at, size_t size);
void rt_buffer_free(rt_buffer *buffer);

// A buffer as an array.
// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define RT_ITEMS(buffer, T) ((T *)(void *)(buffer).data)
#define RT_COUNT(buffer, T) ((uint32_t)((buffer).size / sizeof(T)))
#define RT_PUSH(buffer, T) ((T *)rt_buffer_add(&(buffer), sizeof(T)))
// NOLINTEND(bugprone-macro-parentheses)

// Blocks that stay put until all are dropped at once. The memory is kept for the next round.
typedef struct rt_arena {
    rt_memory *memory;
    struct rt_chunk *first, *current;
    size_t used;
} rt_arena;

void *rt_arena_alloc(rt_arena *arena, size_t size);
void *rt_arena_copy(rt_arena *arena, const void *bytes, size_t size);
void *rt_arena_array(rt_arena *arena, size_t count, size_t size);
// With what it had to leave unused.
size_t rt_arena_used(const rt_arena *arena);
void rt_arena_reset(rt_arena *arena);
void rt_arena_free(rt_arena *arena);

#endif
