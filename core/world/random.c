// Random numbers from SplitMix64, which goes through every 64-bit state, zero included.
#include <retick/math.h>

#define STEP UINT64_C(0x9E3779B97F4A7C15)

uint64_t rtk_random_bits(rtk_random *random) {
    random->state += STEP;
    uint64_t bits = random->state;
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return bits ^ bits >> 31;
}

rtk_random rtk_random_seeded(uint64_t seed) {
    // Mixing puts related seeds far apart in the cycle. Zero is kept to mean "not seeded".
    rtk_random mixer = {seed};
    uint64_t state = rtk_random_bits(&mixer);
    return (rtk_random){state != 0 ? state : STEP};
}

uint32_t rtk_random_below(rtk_random *random, uint32_t limit) {
    if (limit == 0) {
        return 0;
    }
    // Scaling 32 bits to the limit favours some results slightly. Rejection sampling removes that
    // bias.
    uint64_t scaled;
    do {
        scaled = (rtk_random_bits(random) >> 32) * limit;
    } while ((uint32_t)scaled < limit && (uint32_t)scaled < (UINT32_MAX - limit + 1) % limit);
    return (uint32_t)(scaled >> 32);
}

float rtk_random_between(rtk_random *random, float low, float high) {
    double fraction = (double)(rtk_random_bits(random) >> 40) * 0x1p-24;
    float value = (float)(low + ((double)high - low) * fraction);
    // Rounding can reach `high`, which is outside the range.
    return value == high ? low : value;
}

rtk_vec2 rtk_random_direction(rtk_random *random) {
    float radians = rtk_random_between(random, -RTK_PI, RTK_PI);
    return rtk_v2(rtk_cos(radians), rtk_sin(radians));
}
