// A hash map from identities to entries of one size. Entries lie in an array, and move on any
// change.
#ifndef RETICK_WORLD_IDMAP_H
#define RETICK_WORLD_IDMAP_H

#include "world/memory.h"

// An entry is a struct that starts with its rtk_entity.
typedef struct rt_idmap {
    rt_buffer entries;
    size_t entry_size;
    uint32_t *buckets; // an entry's index plus one
    uint32_t bucket_count, count;
} rt_idmap;

static inline rt_idmap rt_idmap_of(rt_memory *memory, size_t entry_size) {
    return (rt_idmap){.entries = rt_growing(memory), .entry_size = entry_size};
}

static inline void *rt_idmap_at(const rt_idmap *map, uint32_t index) {
    return map->entries.data + index * map->entry_size;
}

void *rt_idmap_find(const rt_idmap *map, rtk_entity key);
// Finds the entry, or adds one that is zero after its key. NULL if memory ran out.
void *rt_idmap_add(rt_idmap *map, rtk_entity key);
// The last entry takes the removed one's index.
void rt_idmap_remove(rt_idmap *map, rtk_entity key);
void rt_idmap_clear(rt_idmap *map);
void rt_idmap_free(rt_idmap *map);

#endif
