// The workload as a game, on the public API. Its options are `entities`, `kind` and `players`.
#include "bench/swarm.h"

#include <stdlib.h>

RTK_TAG(Moving);

typedef struct {
    uint32_t count, kind;
    uint32_t inputs; // their sum so far, so that a misprediction changes the match
} Swarm;
RTK_SINGLETON(Swarm, RTK_FIELD(count), RTK_FIELD(kind), RTK_FIELD(inputs));

// The swarm has one match at a time in each copy of its globals, as only a server runs Started.
static Swarm chosen;
static rtk_entity *handles;

static rtk_entity spawn_one(rtk_tick *tick, uint32_t index, bool moves) {
    Position position;
    Velocity velocity;
    Cold cold;
    swarm_first_values(index, &position, &velocity, &cold);
    return rtk_spawn(tick, RTK_COPY(Position, &position), RTK_COPY(Velocity, &velocity),
                     RTK_COPY(Cold, &cold), moves ? RTK_DEFAULT(Moving) : (rtk_value){0});
}

static void populate(rtk_tick *tick) {
    *rtk_write(tick, Swarm) = chosen;
    bool by_handle = chosen.kind == SWARM_SCATTERED;
    free(handles);
    handles = by_handle ? calloc(chosen.count, sizeof *handles) : NULL;
    for (uint32_t i = 0; i < chosen.count; i++) {
        rtk_entity entity =
            spawn_one(tick, i, !by_handle && i < swarm_active(chosen.kind, chosen.count));
        if (handles) {
            handles[i] = entity;
        }
    }
}

static void move(rtk_tick *tick) {
    swarm_move(rtk_write(tick, Position), rtk_write(tick, Velocity), tick->count);
}

static void move_some(rtk_tick *tick) {
    uint32_t count = rtk_read(tick, Swarm)->count;
    for (uint32_t i = 0; i < swarm_active(SWARM_SCATTERED, count); i++) {
        rtk_entity entity = handles[swarm_pick(tick->elapsed, i, count)];
        swarm_move(rtk_edit(tick, entity, Position), rtk_edit(tick, entity, Velocity), 1);
    }
}

static void replace(rtk_tick *tick) {
    for (uint32_t i = 0; i < tick->count; i++) {
        rtk_destroy(tick, tick->entities[i]);
        spawn_one(tick, i, true);
    }
}

static void sum_inputs(rtk_tick *tick) {
    Swarm *swarm = rtk_write(tick, Swarm);
    for (uint32_t slot = 0; slot < RTK_MAX_PLAYERS && tick->players >> slot; slot++) {
        swarm->inputs += rtk_input(tick, (rtk_player){slot + 1}, Controls)->buttons;
    }
}

RTK_QUERY(everyone, RTK_READ(Position));

// Like a renderer that fills one buffer, it reads every blended position.
static void draw_swarm(rtk_frame *frame) {
    Position sum = {0};
    for (rtk_rows rows = rtk_each(frame, &everyone); rtk_next(&rows);) {
        const Position *positions = rtk_read(&rows, Position);
        for (uint32_t i = 0; i < rows.count; i++) {
            sum = (Position){sum.x + positions[i].x, sum.y + positions[i].y};
        }
    }
    rtk_draw_circle(frame, rtk_v2(sum.x, sum.y), 1, 0xffffffff);
}

void retick_game(rtk_game *game) {
    chosen = (Swarm){.count = (uint32_t)rtk_number_option(game, "entities", 10000),
                     .kind = (uint32_t)rtk_number_option(game, "kind", SWARM_DENSE)};
    uint32_t players = (uint32_t)rtk_number_option(game, "players", 1);
    RTK_GAME(game, .name = "swarm", .max_players = players, .input = RTK_TYPE(Controls));
    rtk_add_type(game, RTK_TYPE(Position));
    rtk_add_type(game, RTK_TYPE(Velocity));
    rtk_add_type(game, RTK_TYPE(Cold));
    rtk_add_type(game, RTK_TYPE(Moving));
    RTK_ON(game, rtk_started, populate, RTK_WRITE(Swarm));
    if (players > 1) {
        RTK_SYSTEM(game, sum_inputs, RTK_WRITE(Swarm));
    }
    if (chosen.kind == SWARM_SCATTERED) {
        RTK_SYSTEM(game, move_some, RTK_READ(Swarm), RTK_WRITE(Position, RTK_BY_HANDLE),
                   RTK_WRITE(Velocity, RTK_BY_HANDLE));
    } else if (chosen.kind == SWARM_CHURN) {
        RTK_SYSTEM(game, replace, RTK_WITH(Moving));
    } else {
        RTK_SYSTEM(game, move, RTK_WRITE(Position), RTK_WRITE(Velocity), RTK_WITH(Moving));
    }
    RTK_VIEW(game, draw_swarm, RTK_USES(everyone));
}
