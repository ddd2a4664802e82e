// Derives random streams from a run's seed, and samples times.
#include "generate/random.h"

#include "base/digest.h"

// Changing this text would change the run that every seed generates.
#define STREAM_SALT "hunt"

rtk_random random_stream(uint64_t seed, const char *purpose) {
    return rtk_random_seeded(digest_text(digest_text(seed, STREAM_SALT), purpose));
}

uint64_t random_time_after(rtk_random *random, uint64_t now_us, uint32_t mean_ms) {
    return (now_us / MILLISECOND_US + random_between(random, 1, 2 * mean_ms - 1)) * MILLISECOND_US;
}
