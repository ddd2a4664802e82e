// An adaptive binary arithmetic coder. Each function both writes and reads: it takes the value to
// write, or ignores it, and returns the value. So one description of a format serves both ways.
#ifndef RETICK_WORLD_CODER_H
#define RETICK_WORLD_CODER_H

#include "world/bytes.h"

// The chance of a one, in 4096ths, less 2048: so all zero is a model that knows nothing yet.
typedef int16_t rt_odds;

typedef struct rt_number_odds {
    rt_odds nonzero, length[64], leading[64][4];
} rt_number_odds;

typedef struct rt_coder {
    rt_buffer *out; // NULL when reading
    rt_reader in;
    uint32_t low, high, code;
    uint32_t implied_zeroes; // that may still follow the reader's bytes
    bool failed;
} rt_coder;

rt_coder rt_coder_writing(rt_buffer *out);
rt_coder rt_coder_reading(rt_reader in);
void rt_coder_finish(rt_coder *coder);
// The same pair with an ending of one byte in place of four, for bytes that nothing follows.
rt_coder rt_coder_reading_brief(rt_reader in);
void rt_coder_finish_brief(rt_coder *coder);

bool rt_code_bit(rt_coder *coder, rt_odds *odds, bool bit);
// `odds` has 2^bits items.
uint32_t rt_code_symbol(rt_coder *coder, rt_odds *odds, unsigned bits, uint32_t symbol);
uint64_t rt_code_raw(rt_coder *coder, unsigned bits, uint64_t value);
uint64_t rt_code_number(rt_coder *coder, rt_number_odds *odds, uint64_t value);
// Cheap if the value is near the expected one, on either side. Both wrap.
uint64_t rt_code_near(rt_coder *coder, rt_number_odds *odds, uint64_t expected, uint64_t value);
// Fails the coder, and gives 0, unless the number is below the limit.
uint32_t rt_code_below(rt_coder *coder, rt_number_odds *odds, uint64_t limit, uint64_t value);

#endif
