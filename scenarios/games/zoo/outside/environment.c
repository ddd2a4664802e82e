// The fault: the level is seeded by its name, which defaults to the user's.
#include "level.h"

static uint32_t level_seed(const rtk_setup *setup) {
    const char *name = rtk_host_option(setup->host, "level", FAULTY ? getenv("USER") : "cliff");
    uint32_t seed = 0;
    for (; name && *name; name++) {
        seed = seed * 31 + (uint8_t)*name;
    }
    return seed;
}
