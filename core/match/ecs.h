// The entity-component simulation: its match, its worlds, and the state of a running tick.
#ifndef RETICK_MATCH_ECS_H
#define RETICK_MATCH_ECS_H

#include "match/game.h"
#include "match/simulation.h"
#include "world/changes.h"

#include <retick/tick.h>

extern const rt_simulation rt_ecs_simulation;

typedef struct rt_ecs_world {
    rtk_world world;
    rt_store store;
} rt_ecs_world;

typedef struct rt_ecs {
    rtk_match match;
    rt_storage storage;
    rt_ecs_world live;
    rt_changes changes;
    uint8_t *inputs;     // decoded, for each place
    uint8_t *raw_inputs; // what they were decoded from
    rt_buffer decoded;   // room for one command or input
} rt_ecs;

// One call of match code. Games get the first member.
typedef struct rt_call {
    rtk_tick tick;
    rt_ecs *ecs;
    const rt_code *code;
    uint32_t first_slot;
    const void *event;
} rt_call;

// For NULL it is an empty world, so that callers need no case for being outside a match.
const rt_store *rt_store_of(const rtk_world *world);

// Sets up an empty world, and with rt_ecs_add_singletons gives it those. Local worlds use both too.
void rt_ecs_init(rt_ecs *ecs, rt_space space);
void rt_ecs_add_singletons(rt_ecs *ecs, uint64_t seed);

// Runs Started, and one tick.
void rt_ecs_set_up(rt_ecs *ecs);
void rt_ecs_run_tick(rt_ecs *ecs, const rtk_record *record);

// Each returns the value, good until the next call, or NULL with the reason in `problem`.
const void *rt_decode_input(rt_ecs *ecs, const uint8_t *encoded, char *problem);
const void *rt_decode_command(rt_ecs *ecs, rtk_bytes encoded, const rt_type **type, char *problem);

#endif
