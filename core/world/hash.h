// The one hash function behind worlds, schemas and checksums.
#ifndef RETICK_WORLD_HASH_H
#define RETICK_WORLD_HASH_H

#include <retick/base.h>

uint64_t rt_hash(const void *bytes, size_t size);
uint64_t rt_hash_seeded(const void *bytes, size_t size, uint64_t seed);
// Hashes the words as little-endian bytes. It may byte-swap them in place.
uint64_t rt_hash_words(uint64_t *words, size_t count);
// Folds a number into a hash. The order matters.
uint64_t rt_hash_fold(uint64_t hash, uint64_t number);
uint64_t rt_hash_text(uint64_t hash, const char *text);

#endif
