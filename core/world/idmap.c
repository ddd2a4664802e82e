// A hash map from identities to entries, with linear probing.
#include "world/idmap.h"

#include <string.h>

static rtk_entity key_at(const rt_idmap *map, uint32_t index) {
    return *(const rtk_entity *)rt_idmap_at(map, index);
}

static uint32_t home_of(const rt_idmap *map, rtk_entity key) {
    uint64_t handle = (uint64_t)key.generation << 32 | key.slot;
    uint64_t origin = (uint64_t)key.digest << 32 | key.born;
    uint64_t mixed = handle * UINT64_C(0x9e3779b97f4a7c15) ^ origin;
    mixed = (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return (uint32_t)(mixed >> 32) & (map->bucket_count - 1);
}

// The key's bucket, or the empty one where it would go.
static uint32_t bucket_of(const rt_idmap *map, rtk_entity key) {
    uint32_t bucket = home_of(map, key);
    while (map->buckets[bucket] && !rtk_same_entity(key_at(map, map->buckets[bucket] - 1), key)) {
        bucket = (bucket + 1) & (map->bucket_count - 1);
    }
    return bucket;
}

static bool grow_buckets(rt_idmap *map) {
    uint32_t bucket_count = map->bucket_count ? map->bucket_count * 2 : 16;
    uint32_t *buckets = rt_alloc(map->entries.memory, bucket_count * sizeof *buckets);
    if (!buckets) {
        return false;
    }
    rt_free(map->entries.memory, map->buckets, map->bucket_count * sizeof *buckets);
    map->buckets = buckets;
    map->bucket_count = bucket_count;
    for (uint32_t i = 0; i < map->count; i++) {
        buckets[bucket_of(map, key_at(map, i))] = i + 1;
    }
    return true;
}

void *rt_idmap_find(const rt_idmap *map, rtk_entity key) {
    uint32_t found = map->count ? map->buckets[bucket_of(map, key)] : 0;
    return found ? rt_idmap_at(map, found - 1) : NULL;
}

void *rt_idmap_add(rt_idmap *map, rtk_entity key) {
    void *entry = rt_idmap_find(map, key);
    if (entry) {
        return entry;
    }
    if (map->count >= map->bucket_count / 2 && !grow_buckets(map)) {
        return NULL;
    }
    entry = rt_buffer_add(&map->entries, map->entry_size);
    if (entry) {
        memset(entry, 0, map->entry_size);
        memcpy(entry, &key, sizeof key);
        map->buckets[bucket_of(map, key)] = ++map->count;
    }
    return entry;
}

// Later members of the probe chain move up, so that lookups need no tombstones.
static void close_gap(rt_idmap *map, uint32_t gap) {
    uint32_t wrap = map->bucket_count - 1;
    for (uint32_t next = (gap + 1) & wrap; map->buckets[next]; next = (next + 1) & wrap) {
        uint32_t home = home_of(map, key_at(map, map->buckets[next] - 1));
        if (((next - home) & wrap) >= ((next - gap) & wrap)) {
            map->buckets[gap] = map->buckets[next];
            gap = next;
        }
    }
    map->buckets[gap] = 0;
}

void rt_idmap_remove(rt_idmap *map, rtk_entity key) {
    if (!rt_idmap_find(map, key)) {
        return;
    }
    uint32_t bucket = bucket_of(map, key);
    uint32_t index = map->buckets[bucket] - 1;
    close_gap(map, bucket);
    uint32_t last = --map->count;
    if (index != last) {
        map->buckets[bucket_of(map, key_at(map, last))] = index + 1;
        memcpy(rt_idmap_at(map, index), rt_idmap_at(map, last), map->entry_size);
    }
    map->entries.size -= map->entry_size;
}

void rt_idmap_clear(rt_idmap *map) {
    if (map->count) {
        memset(map->buckets, 0, map->bucket_count * sizeof *map->buckets);
        map->entries.size = map->count = 0;
    }
}

void rt_idmap_free(rt_idmap *map) {
    rt_free(map->entries.memory, map->buckets, map->bucket_count * sizeof *map->buckets);
    rt_buffer_free(&map->entries);
    *map = rt_idmap_of(map->entries.memory, map->entry_size);
}
