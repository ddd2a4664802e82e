// The benchmark's workload: entities of 64 bytes that move and bounce. The game and the baseline
// both take their arithmetic from here, so that they can be held to the same final state.
#ifndef RETICK_BENCH_SWARM_H
#define RETICK_BENCH_SWARM_H

#include <retick/retick.h>

typedef enum swarm_kind {
    SWARM_DENSE,     // all move
    SWARM_SPARSE,    // the first 1% move
    SWARM_SCATTERED, // each tick, a random 1% are moved by handle
    SWARM_CHURN,     // each tick, 1% are destroyed and as many spawned; not in the baseline
} swarm_kind;

typedef struct {
    float x, y;
} Position;
RTK_COMPONENT(Position, RTK_FIELD(x), RTK_FIELD(y));

typedef struct {
    float x, y;
} Velocity;
RTK_COMPONENT(Velocity, RTK_FIELD(x), RTK_FIELD(y));

typedef struct {
    uint32_t words[12];
} Cold;
RTK_COMPONENT(Cold, RTK_ARRAY_FIELD(words));

typedef struct {
    uint32_t buttons;
} Controls;
RTK_INPUT(Controls, RTK_FIELD(buttons));

// Of each tick: all of a dense swarm, or else 1%.
uint32_t swarm_active(swarm_kind kind, uint32_t count);
void swarm_first_values(uint32_t index, Position *position, Velocity *velocity, Cold *cold);
void swarm_move(Position *positions, Velocity *velocities, uint32_t count);
// The index of the entity that is written `nth` in this tick.
uint32_t swarm_pick(uint64_t tick, uint32_t nth, uint32_t count);

#endif
