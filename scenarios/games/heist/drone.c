// The drone, which up to two players control at once while their thieves stand still.
#include "types.h"

enum {
    MAX_PILOTS = 2
};

static const float flying_speed = 8;

RTK_QUERY(drones, RTK_WRITE(Cockpit));

typedef RTK_LIST(rtk_player, MAX_THIEVES) Pilots;

static Pilots pilots_of(rtk_tick *tick, rtk_entity drone) {
    Pilots pilots = {.count = 0};
    for (rtk_player player = {1}; player.number <= MAX_THIEVES; player.number++) {
        if (rtk_same_entity(rtk_controlled_by(tick, player), drone)) {
            rtk_list_push(&pilots, player);
        }
    }
    return pilots;
}

static void launch_drone(rtk_tick *tick) {
    Mission mission = draw_mission(tick);
    rtk_spawn(tick, RTK_DEFAULT(Drone), RTK_VALUE(Body, {0, -4.5f}), RTK_DEFAULT(rtk_owner),
              RTK_DEFAULT(Cockpit), RTK_DEFAULT(Haul), RTK_COPY(Mission, &mission));
}

static void switch_controls(rtk_tick *tick) {
    const Seat *seat = rtk_get(tick, rtk_owned_by(tick, tick->sender, &seats), Seat);
    rtk_rows drone = rtk_each(tick, &drones);
    if (!seat || !rtk_next_one(&drone)) {
        return;
    }
    Cockpit *cockpit = rtk_write(&drone, Cockpit);
    if (rtk_same_entity(rtk_controlled_by(tick, tick->sender), drone.entities[0])) {
        rtk_give_control(tick, tick->sender, seat->thief);
        rtk_reach(tick, "drone-released");
    } else if (pilots_of(tick, drone.entities[0]).count + cockpit->boarding < MAX_PILOTS) {
        cockpit->boarding++;
        rtk_give_control(tick, tick->sender, drone.entities[0]);
        rtk_reach(tick, "drone-taken");
    }
}

// Shared code can't ask who controls what, so the server tells it.
static void note_pilots(rtk_tick *tick) {
    Thief *thief = rtk_write(tick, Thief);
    const rtk_owner *owner = rtk_read(tick, rtk_owner);
    for (uint32_t i = 0; i < tick->count; i++) {
        thief[i].piloting = rtk_has(tick, rtk_controlled_by(tick, owner[i].player), Drone);
    }
}

// The first pilot owns the drone, and so sees its haul.
static void hand_drone_over(rtk_tick *tick) {
    rtk_owner *owner = rtk_write(tick, rtk_owner);
    Cockpit *cockpit = rtk_write(tick, Cockpit);
    for (uint32_t i = 0; i < tick->count; i++) {
        cockpit[i].boarding = 0;
        Pilots pilots = pilots_of(tick, tick->entities[i]);
        owner[i].player = pilots.count > 0 ? pilots.items[0] : (rtk_player){0};
        if (pilots.count > 1) {
            rtk_reach(tick, "drone-shared");
        }
    }
}

// Among clients only a pilot has the drone's Mission, and so runs this, for its own input alone.
static void fly(rtk_tick *tick) {
    Body *body = rtk_write(tick, Body);
    for (uint32_t i = 0; i < tick->count; i++) {
        Pilots pilots = pilots_of(tick, tick->entities[i]);
        for (uint32_t p = 0; p < pilots.count; p++) {
            rtk_vec2 step = step_of(tick, pilots.items[p], flying_speed);
            body[i].position = rtk_v2_add(body[i].position, step);
        }
    }
}

void declare_drone(rtk_game *game) {
    RTK_ON(game, rtk_started, launch_drone, RTK_ON_SERVER);
    RTK_ON(game, Pilot, switch_controls, RTK_ON_SERVER, RTK_USES(seats), RTK_USES(drones),
           RTK_READ(Seat, RTK_BY_HANDLE));
    RTK_SYSTEM(game, note_pilots, RTK_ON_SERVER, RTK_WRITE(Thief), RTK_READ(rtk_owner),
               RTK_READ(Drone, RTK_BY_HANDLE));
    RTK_SYSTEM(game, hand_drone_over, RTK_ON_SERVER, RTK_WRITE(rtk_owner), RTK_WRITE(Cockpit));
    RTK_SYSTEM(game, fly, RTK_ON_SERVER, RTK_PREDICTED, RTK_WRITE(Body), RTK_WITH(Drone),
               RTK_WITH(Mission));
}
