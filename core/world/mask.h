// One bit for each slot of a page.
#ifndef RETICK_WORLD_MASK_H
#define RETICK_WORLD_MASK_H

#include <retick/base.h>

enum {
    RT_PAGE_ROWS = 256,
    RT_MASK_WORDS = RT_PAGE_ROWS / 64
};

typedef struct rt_mask {
    uint64_t words[RT_MASK_WORDS];
} rt_mask;

// Both need a bit that is set.
#if defined(__GNUC__)
static inline uint32_t rt_lowest_bit(uint64_t word) {
    return (uint32_t)__builtin_ctzll(word);
}

static inline uint32_t rt_highest_bit(uint64_t word) {
    return 63 - (uint32_t)__builtin_clzll(word);
}
#else
static inline uint32_t rt_highest_bit(uint64_t word) {
    uint32_t bit = 0;
    for (uint32_t half = 32; half; half /= 2) {
        bit += word >> (bit + half) ? half : 0;
    }
    return bit;
}

static inline uint32_t rt_lowest_bit(uint64_t word) {
    return rt_highest_bit(word & (0 - word));
}
#endif

static inline bool rt_mask_has(const rt_mask *mask, uint32_t row) {
    return mask->words[row / 64] >> (row % 64) & 1;
}

static inline void rt_mask_set(rt_mask *mask, uint32_t row) {
    mask->words[row / 64] |= UINT64_C(1) << (row % 64);
}

static inline void rt_mask_clear(rt_mask *mask, uint32_t row) {
    mask->words[row / 64] &= ~(UINT64_C(1) << (row % 64));
}

static inline bool rt_mask_any(const rt_mask *mask) {
    return (mask->words[0] | mask->words[1] | mask->words[2] | mask->words[3]) != 0;
}

static inline bool rt_mask_all(const rt_mask *mask) {
    return (mask->words[0] & mask->words[1] & mask->words[2] & mask->words[3]) == UINT64_MAX;
}

static inline void rt_mask_keep(rt_mask *mask, const rt_mask *other) {
    for (uint32_t i = 0; i < RT_MASK_WORDS; i++) {
        mask->words[i] &= other->words[i];
    }
}

static inline void rt_mask_drop(rt_mask *mask, const rt_mask *other) {
    for (uint32_t i = 0; i < RT_MASK_WORDS; i++) {
        mask->words[i] &= ~other->words[i];
    }
}

static inline void rt_mask_merge(rt_mask *mask, const rt_mask *other) {
    for (uint32_t i = 0; i < RT_MASK_WORDS; i++) {
        mask->words[i] |= other->words[i];
    }
}

static inline void rt_mask_drop_below(rt_mask *mask, uint32_t row) {
    for (uint32_t i = 0; i < row / 64; i++) {
        mask->words[i] = 0;
    }
    mask->words[row / 64] &= UINT64_MAX << (row % 64);
}

// One past the highest row that is set, or 0.
static inline uint32_t rt_mask_end(const rt_mask *mask) {
    for (uint32_t i = RT_MASK_WORDS; i-- > 0;) {
        if (mask->words[i]) {
            return i * 64 + rt_highest_bit(mask->words[i]) + 1;
        }
    }
    return 0;
}

// Takes the lowest row out of the mask. False if it is empty.
static inline bool rt_mask_take(rt_mask *mask, uint32_t *row) {
    for (uint32_t i = 0; i < RT_MASK_WORDS; i++) {
        if (mask->words[i]) {
            *row = i * 64 + rt_lowest_bit(mask->words[i]);
            mask->words[i] &= mask->words[i] - 1;
            return true;
        }
    }
    return false;
}

// The same for the lowest run of neighbouring rows.
static inline bool rt_mask_take_run(rt_mask *mask, uint32_t *first, uint32_t *count) {
    if (rt_mask_all(mask)) {
        *mask = (rt_mask){{0}};
        *first = 0;
        *count = RT_PAGE_ROWS;
        return true;
    }
    uint32_t i = 0;
    while (i < RT_MASK_WORDS && !mask->words[i]) {
        i++;
    }
    if (i == RT_MASK_WORDS) {
        return false;
    }
    *first = i * 64 + rt_lowest_bit(mask->words[i]);
    mask->words[i] |= mask->words[i] - 1;
    while (i < RT_MASK_WORDS && mask->words[i] == UINT64_MAX) {
        mask->words[i++] = 0;
    }
    *count = i * 64 - *first;
    if (i < RT_MASK_WORDS) {
        *count += rt_lowest_bit(~mask->words[i]);
        mask->words[i] &= mask->words[i] + 1;
    }
    return true;
}

#endif
