// Reads real time, as opposed to a run's virtual time.
#ifndef RETICK_BASE_WALL_CLOCK_H
#define RETICK_BASE_WALL_CLOCK_H

#include <stdint.h>
#include <time.h>

// Monotonic, from an arbitrary start.
static inline uint64_t wall_clock_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

#endif
