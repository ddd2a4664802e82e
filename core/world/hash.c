// XXH3, compiled in from its header so that a game has nothing more to link.
#include "world/hash.h"

#include "world/bytes.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t rt_hash(const void *bytes, size_t size) {
    return XXH3_64bits(size ? bytes : "", size);
}

uint64_t rt_hash_seeded(const void *bytes, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(size ? bytes : "", size, seed);
}

uint64_t rt_hash_fold(uint64_t hash, uint64_t number) {
    uint8_t bytes[16];
    rt_buffer out = rt_fixed(bytes, sizeof bytes);
    rt_put_uint(&out, hash, 8);
    rt_put_uint(&out, number, 8);
    return XXH3_64bits(bytes, sizeof bytes);
}

uint64_t rt_hash_text(uint64_t hash, const char *text) {
    return rt_hash_fold(hash, rt_hash(text, strlen(text)));
}
