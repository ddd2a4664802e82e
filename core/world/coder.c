// The coder keeps an interval of 32 bits, and passes on a byte once both its ends start with it.
#include "world/coder.h"

enum {
    CERTAIN = 4096,
    EVEN = CERTAIN / 2,
    LEARNING_SHIFT = 4,
};

rt_coder rt_coder_writing(rt_buffer *out) {
    return (rt_coder){.out = out, .high = UINT32_MAX};
}

static void take_byte(rt_coder *coder) {
    bool is_implied = !coder->in.left && coder->implied_zeroes;
    coder->implied_zeroes -= is_implied;
    coder->code = coder->code << 8 | (is_implied ? 0 : (uint32_t)rt_get_uint(&coder->in, 1));
    coder->failed |= coder->in.failed;
}

static rt_coder start_reading(rt_reader in, uint32_t implied_zeroes) {
    rt_coder coder = {.in = in, .high = UINT32_MAX, .implied_zeroes = implied_zeroes};
    for (int i = 0; i < 4; i++) {
        take_byte(&coder);
    }
    return coder;
}

rt_coder rt_coder_reading(rt_reader in) {
    return start_reading(in, 0);
}

rt_coder rt_coder_reading_brief(rt_reader in) {
    return start_reading(in, 3);
}

// The ends differ in their top byte, so the upper one's, followed by zeroes, lies between them.
void rt_coder_finish_brief(rt_coder *coder) {
    rt_put_uint(coder->out, coder->high >> 24, 1);
}

void rt_coder_finish(rt_coder *coder) {
    for (int shift = 24; shift >= 0; shift -= 8) {
        rt_put_uint(coder->out, coder->low >> shift, 1);
    }
}

static inline bool split(rt_coder *coder, uint32_t chance, bool bit) {
    uint32_t middle = coder->low + (coder->high - coder->low) / CERTAIN * chance;
    bit = coder->out ? bit : coder->code <= middle;
    if (bit) {
        coder->high = middle;
    } else {
        coder->low = middle + 1;
    }
    while ((coder->low ^ coder->high) >> 24 == 0) {
        if (coder->out) {
            rt_put_uint(coder->out, coder->low >> 24, 1);
        } else {
            take_byte(coder);
        }
        coder->low <<= 8;
        coder->high = coder->high << 8 | 0xff;
    }
    return bit;
}

bool rt_code_bit(rt_coder *coder, rt_odds *odds, bool bit) {
    uint32_t chance = (uint32_t)(*odds + EVEN);
    bit = split(coder, chance, bit);
    chance =
        bit ? chance + ((CERTAIN - chance) >> LEARNING_SHIFT) : chance - (chance >> LEARNING_SHIFT);
    *odds = (rt_odds)((int32_t)chance - EVEN);
    return bit;
}

uint32_t rt_code_symbol(rt_coder *coder, rt_odds *odds, unsigned bits, uint32_t symbol) {
    uint32_t node = 1;
    for (unsigned i = bits; i-- > 0;) {
        node = node << 1 | rt_code_bit(coder, &odds[node], symbol >> i & 1);
    }
    return node - (UINT32_C(1) << bits);
}

uint64_t rt_code_raw(rt_coder *coder, unsigned bits, uint64_t value) {
    uint64_t result = 0;
    for (unsigned i = bits; i-- > 0;) {
        result = result << 1 | split(coder, EVEN, value >> i & 1);
    }
    return result;
}

uint64_t rt_code_number(rt_coder *coder, rt_number_odds *odds, uint64_t value) {
    if (!rt_code_bit(coder, &odds->nonzero, value != 0)) {
        return 0;
    }
    unsigned length = 0; // of what follows the highest one
    while (value >> length > 1) {
        length++;
    }
    length = rt_code_symbol(coder, odds->length, 6, length);
    unsigned leading = length < 2 ? length : 2;
    unsigned rest = length - leading;
    uint64_t top = UINT64_C(1) << leading |
                   rt_code_symbol(coder, odds->leading[length], leading, (uint32_t)(value >> rest));
    return top << rest | rt_code_raw(coder, rest, value);
}

uint64_t rt_code_near(rt_coder *coder, rt_number_odds *odds, uint64_t expected, uint64_t value) {
    uint64_t distance = value - expected;
    uint64_t folded = rt_code_number(coder, odds, distance << 1 ^ (0 - (distance >> 63)));
    return expected + (folded >> 1 ^ (0 - (folded & 1)));
}

uint32_t rt_code_below(rt_coder *coder, rt_number_odds *odds, uint64_t limit, uint64_t value) {
    value = rt_code_number(coder, odds, value);
    coder->failed |= value >= limit;
    return value < limit ? (uint32_t)value : 0;
}
