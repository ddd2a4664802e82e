// Measures elapsed time on the host's clock, which may wrap or step back.
#ifndef RETICK_MATCH_TIME_H
#define RETICK_MATCH_TIME_H

#include <stdint.h>

// Returns the time since `*last_us`, and updates that. If the clock stepped back, it returns 0.
static inline uint64_t rt_time_since(uint64_t *last_us, uint64_t now_us) {
    uint64_t passed = now_us - *last_us;
    *last_us = now_us;
    return passed <= INT64_MAX ? passed : 0;
}

#endif
