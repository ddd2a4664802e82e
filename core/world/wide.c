// The AVX2 forms. Pragmas select the instructions, so that any build of these sources has them.
#include "world/wide.h"

#if RT_MAY_HAVE_AVX2
#include <immintrin.h>
#include <stdlib.h>
#include <string.h>

#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx2"))), apply_to = function)
#else
#pragma GCC target("avx2")
#endif

#define XXH_INLINE_ALL
#define XXH_VECTOR 2 // XXH_AVX2
#include <xxhash.h>

uint64_t rt_hash_avx2(const void *bytes, size_t size) {
    return XXH3_64bits(bytes, size);
}

static inline __m256i magnitudes(const uint8_t *bytes) {
    return _mm256_and_si256(_mm256_loadu_si256((const void *)bytes), _mm256_set1_epi32(INT32_MAX));
}

bool rt_may_hold_nan_avx2(const uint8_t *bytes, size_t size) {
    __m256i most = magnitudes(bytes + size - 32);
    size_t at = 0;
    for (; at + 128 <= size; at += 128) {
        __m256i low = _mm256_max_epi32(magnitudes(bytes + at), magnitudes(bytes + at + 32));
        __m256i high = _mm256_max_epi32(magnitudes(bytes + at + 64), magnitudes(bytes + at + 96));
        most = _mm256_max_epi32(most, _mm256_max_epi32(low, high));
    }
    for (; at + 32 <= size; at += 32) {
        most = _mm256_max_epi32(most, magnitudes(bytes + at));
    }
    return _mm256_movemask_epi8(_mm256_cmpgt_epi32(most, _mm256_set1_epi32(0x7f800000))) != 0;
}

#if defined(__clang__)
#pragma clang attribute pop
#endif
#endif
