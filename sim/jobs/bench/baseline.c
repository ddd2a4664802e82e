// An optimized implementation of rollback that saves the whole state.
#include "bench/baseline.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

_Static_assert(XXH_VECTOR == XXH_AVX2, "the baseline hashes with AVX2");

enum {
    CACHE_LINE_BYTES = 64
};

void baseline_tick(void *context) {
    baseline *flat = context;
    uint32_t active = swarm_active(flat->kind, flat->count);
    flat->tick++;
    if (flat->kind != SWARM_SCATTERED) {
        swarm_move(flat->positions, flat->velocities, active);
        return;
    }
    for (uint32_t i = 0; i < active; i++) {
        uint32_t index = swarm_pick(flat->tick, i, flat->count);
        swarm_move(&flat->positions[index], &flat->velocities[index], 1);
    }
}

static void run_and_save(baseline *flat) {
    for (int i = 0; i < ROLLBACK_TICKS; i++) {
        baseline_tick(flat);
        memcpy(flat->saved[flat->tick % KEPT_TICKS], flat->positions, flat->size_bytes);
        flat->hashes += XXH3_64bits(flat->positions, flat->size_bytes);
    }
}

void baseline_roll_back(void *context) {
    baseline *flat = context;
    flat->tick -= ROLLBACK_TICKS - 1;
    memcpy(flat->positions, flat->saved[flat->tick % KEPT_TICKS], flat->size_bytes);
    run_and_save(flat);
}

baseline *baseline_create(swarm_kind kind, uint32_t count, bool saves) {
    baseline *flat = must_allocate(1, sizeof *flat);
    size_t size_bytes = count * (sizeof(Position) + sizeof(Velocity) + sizeof(Cold));
    *flat = (baseline){.kind = kind, .count = count, .size_bytes = size_bytes};
    flat->positions = must_have(aligned_alloc(CACHE_LINE_BYTES, size_bytes));
    flat->velocities = (Velocity *)(flat->positions + count);
    flat->cold = (Cold *)(flat->velocities + count);
    for (uint32_t i = 0; i < count; i++) {
        swarm_first_values(i, &flat->positions[i], &flat->velocities[i], &flat->cold[i]);
    }
    for (int i = 0; saves && i < KEPT_TICKS; i++) {
        flat->saved[i] = must_have(aligned_alloc(CACHE_LINE_BYTES, size_bytes));
    }
    if (saves) {
        run_and_save(flat);
    }
    return flat;
}

void baseline_destroy(baseline *flat) {
    for (int i = 0; i < KEPT_TICKS; i++) {
        free(flat->saved[i]);
    }
    free(flat->positions);
    free(flat);
}
