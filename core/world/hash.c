// XXH3, compiled in from its header so that a game has nothing more to link.
#include "world/hash.h"

#include "world/bytes.h"
#include "world/wide.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    SHORT_BYTES = 240 // up to here, XXH3 uses no vectors
};

uint64_t rt_hash(const void *bytes, size_t size) {
#if RT_MAY_HAVE_AVX2
    if (size > SHORT_BYTES && rt_has_avx2()) {
        return rt_hash_avx2(bytes, size);
    }
#endif
    return XXH3_64bits(size ? bytes : "", size);
}

uint64_t rt_hash_seeded(const void *bytes, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(size ? bytes : "", size, seed);
}

uint64_t rt_hash_words(uint64_t *words, size_t count) {
    for (size_t i = 0; !rt_is_little_endian() && i < count; i++) {
        rt_buffer in_place = rt_fixed(&words[i], sizeof *words);
        rt_put_uint(&in_place, words[i], sizeof *words);
    }
    // Most nodes have one child, and with a constant size XXH3 is a few instructions.
    return count == 1 ? XXH3_64bits(words, sizeof *words) : rt_hash(words, count * sizeof *words);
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
