// The workload's arithmetic.
#include "bench/swarm.h"

#define EDGE 100.0F
#define TICK_S (1.0F / 60)

static uint32_t scramble(uint64_t number) {
    number = (number ^ number >> 31) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)((number ^ number >> 29) * UINT64_C(0xd1b54a32d192ed03) >> 32);
}

static float spread(uint32_t index, uint32_t which, float most) {
    return ((float)(scramble((uint64_t)index << 8 | which) >> 8) / (1 << 23) - 1) * most;
}

uint32_t swarm_active(swarm_kind kind, uint32_t count) {
    return kind == SWARM_DENSE ? count : count / 100;
}

void swarm_first_values(uint32_t index, Position *position, Velocity *velocity, Cold *cold) {
    *position = (Position){spread(index, 1, EDGE), spread(index, 2, EDGE)};
    *velocity = (Velocity){spread(index, 3, 30), spread(index, 4, 30)};
    for (uint32_t i = 0; i < RTK_COUNT_(cold->words); i++) {
        cold->words[i] = scramble((uint64_t)index << 8 | (16 + i));
    }
}

// Both axes alike and with no branch, so that the compiler vectorizes it.
static void move_along(float *restrict positions, float *restrict speeds, size_t count) {
    for (size_t i = 0; i < count; i++) {
        float position = positions[i] + speeds[i] * TICK_S;
        positions[i] = position;
        speeds[i] = __builtin_fabsf(position) > EDGE ? -speeds[i] : speeds[i];
    }
}

void swarm_move(Position *positions, Velocity *velocities, uint32_t count) {
    move_along((float *)positions, (float *)velocities, 2 * (size_t)count);
}

uint32_t swarm_pick(uint64_t tick, uint32_t nth, uint32_t count) {
    return (uint32_t)((uint64_t)scramble(tick << 32 | nth) * count >> 32);
}
