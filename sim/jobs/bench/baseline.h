// What the runtime is measured against: flat arrays that are copied and hashed whole each tick.
#ifndef RETICK_BENCH_BASELINE_H
#define RETICK_BENCH_BASELINE_H

#include "bench/swarm.h"

enum {
    ROLLBACK_TICKS = 8,
    KEPT_TICKS = ROLLBACK_TICKS + 1
};

typedef struct baseline {
    swarm_kind kind;
    uint32_t count;
    uint64_t tick;
    uint64_t hashes; // their sum, so that the compiler can't drop them
    size_t size_bytes;
    // One block, which starts with the positions.
    Position *positions;
    Velocity *velocities;
    Cold *cold;
    void *saved[KEPT_TICKS];
} baseline;

// With `saves`, it has run ROLLBACK_TICKS ticks, and can roll back.
baseline *baseline_create(swarm_kind kind, uint32_t count, bool saves);
void baseline_destroy(baseline *flat);
// These take a baseline. The first saves nothing, so no rollback can follow it.
void baseline_tick(void *context);
// Ends one tick further on than it began.
void baseline_roll_back(void *context);

#endif
