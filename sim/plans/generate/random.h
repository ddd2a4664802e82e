// Seeded random streams, and the simple distributions that random play uses.
#ifndef RETICK_GENERATE_RANDOM_H
#define RETICK_GENERATE_RANDOM_H

#include <retick/math.h>
#include <retick/types.h>

#define MILLISECOND_US UINT64_C(1000)

// Each purpose has its own stream, so that switching one fault off changes no other.
rtk_random random_stream(uint64_t seed, const char *purpose);

// Returns a later time, on average `mean_ms` away. It is a whole millisecond, to be easy to read.
uint64_t random_time_after(rtk_random *random, uint64_t now_us, uint32_t mean_ms);

// Both ends are included.
static inline uint32_t random_between(rtk_random *random, uint32_t least, uint32_t most) {
    return least + rtk_random_below(random, most - least + 1);
}

static inline bool one_in(rtk_random *random, uint32_t count) {
    return rtk_random_below(random, count) == 0;
}

#define PICK(random, choices) ((choices)[rtk_random_below(random, RTK_COUNT_(choices))])

#endif
