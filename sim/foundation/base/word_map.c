// A hash table with linear probing, which is never more than half full.
#include "base/word_map.h"

#include "base/memory.h"

#include <stdlib.h>

static word_map_entry *entry_for(const word_map *map, uint64_t key) {
    size_t at = (key * 0x9e3779b97f4a7c15u) >> (64 - __builtin_ctzll(map->capacity));
    while (map->entries[at].value && map->entries[at].key != key) {
        at = (at + 1) & (map->capacity - 1);
    }
    return &map->entries[at];
}

uint64_t word_map_get(const word_map *map, uint64_t key) {
    return map->count ? entry_for(map, key)->value : 0;
}

static void grow(word_map *map) {
    word_map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->entries = must_allocate(map->capacity, sizeof *map->entries);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.entries[i].value) {
            *entry_for(map, old.entries[i].key) = old.entries[i];
        }
    }
    free(old.entries);
}

void word_map_set(word_map *map, uint64_t key, uint64_t value) {
    if (2 * map->count >= map->capacity) {
        grow(map);
    }
    word_map_entry *entry = entry_for(map, key);
    map->count += !entry->value;
    *entry = (word_map_entry){key, value};
}
