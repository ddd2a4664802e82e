// A hash table from 64-bit numbers to 64-bit numbers.
#ifndef RETICK_BASE_WORD_MAP_H
#define RETICK_BASE_WORD_MAP_H

#include <stddef.h>
#include <stdint.h>

typedef struct word_map_entry {
    uint64_t key, value;
} word_map_entry;

// All zero is empty; free(map.entries) releases it. A value of 0 means that the key is absent.
typedef struct word_map {
    word_map_entry *entries;
    size_t count, capacity;
} word_map;

uint64_t word_map_get(const word_map *map, uint64_t key);
// The value must not be 0.
void word_map_set(word_map *map, uint64_t key, uint64_t value);

#endif
