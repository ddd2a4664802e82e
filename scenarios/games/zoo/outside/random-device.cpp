// The fault: the level is seeded by std::random_device.
#include "level.h"

#include <random>

static uint32_t level_seed(const rtk_setup *setup) {
    return FAULTY ? std::random_device()() : static_cast<uint32_t>(setup->seed);
}
