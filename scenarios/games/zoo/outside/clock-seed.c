// The fault: the level comes from rand, seeded by the time.
#include "level.h"

#include <time.h>

static uint32_t level_seed(const rtk_setup *setup) {
    srand(FAULTY ? (unsigned)time(NULL) : (unsigned)setup->seed);
    return (uint32_t)rand();
}
