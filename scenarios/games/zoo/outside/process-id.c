// The fault: the level's seed is mixed with the process id.
#include "level.h"

#include <unistd.h>

static uint32_t level_seed(const rtk_setup *setup) {
    return (uint32_t)setup->seed ^ (FAULTY ? (uint32_t)getpid() : 0);
}
