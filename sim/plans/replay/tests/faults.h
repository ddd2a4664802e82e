// The faults of the tests' two games, chosen by their option "fault". Each taints one number.
#ifndef RETICK_REPLAY_TESTS_FAULTS_H
#define RETICK_REPLAY_TESTS_FAULTS_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char *fault = "none";
static uint32_t calls, frames;

static int has(const char *name) {
    return strcmp(fault, name) == 0;
}

// NOLINTBEGIN: every line here is wrong on purpose
__attribute__((noinline)) static uint32_t read_stack(void) {
    volatile uint32_t unset[256];
    volatile uint32_t *volatile at = unset;
    return at[8];
}

static uint32_t read_heap(int wants_address) {
    volatile uint32_t *volatile block = malloc(64);
    uint32_t value = wants_address ? (uint32_t)((uintptr_t)block >> 4) : block[8];
    free((void *)block);
    return value;
}

static uint32_t taint(uint32_t tick) {
    calls++;
    if (tick < 100) {
        return 0;
    }
    if (has("crash")) {
        *(volatile int *)(uintptr_t)tick = 0;
    }
    for (volatile int spins = has("hang"); spins;) {
    }
    struct timespec now = {0};
    if (has("clock")) {
        clock_gettime(CLOCK_MONOTONIC, &now);
    }
    return has("global")    ? calls
           : has("frames")  ? frames
           : has("random")  ? (uint32_t)rand()
           : has("stack")   ? read_stack()
           : has("heap")    ? read_heap(0)
           : has("address") ? read_heap(1)
           : has("other")   ? 1
                            : (uint32_t)now.tv_nsec;
}
// NOLINTEND

#endif
