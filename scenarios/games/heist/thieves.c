// The thieves: all machines move them, and the server alone knows how they are doing.
#include "types.h"

enum {
    RESPAWN_TICKS = 60,
    BURN_TICKS = 60,
    TICKS_PER_SCORCH = 5,
    SCORCH_HEALTH = 5,
    BANDAGE_HEALTH = 3,
    MARKER_TICKS = 120
};

// An option, and so the same on all machines. It stays as it is for as long as this build runs.
static float walking_speed;

static uint8_t team_of(rtk_player player) {
    return player.number % 2 ? RED_TEAM : BLUE_TEAM;
}

static void seat_player(rtk_tick *tick) {
    rtk_spawn(tick, RTK_DEFAULT(Seat), RTK_VALUE(rtk_owner, rtk_read(tick, rtk_joined)->player));
}

static void join_team(rtk_tick *tick) {
    rtk_player player = rtk_read(tick, rtk_joined)->player;
    rtk_set_roles(tick, player, team_of(player));
}

static void unseat_player(rtk_tick *tick) {
    rtk_destroy(tick, rtk_owned_by(tick, rtk_read(tick, rtk_left)->player, &seats));
}

// Thieves start in a row along the south wall.
static void respawn(rtk_tick *tick) {
    Seat *seat = rtk_write(tick, Seat);
    const rtk_owner *owner = rtk_read(tick, rtk_owner);
    for (uint32_t i = 0; i < tick->count; i++) {
        if (seat[i].respawn_ticks > 0) {
            seat[i].respawn_ticks--;
        } else if (!rtk_alive(tick, seat[i].thief)) {
            rtk_vec2 door = rtk_v2(2 * (float)owner[i].player.number - 9.5f, -7.5f);
            seat[i].thief = rtk_spawn_in(tick, &tick->entities[i], RTK_COPY(rtk_owner, &owner[i]),
                                         RTK_VALUE(Thief, .seat = tick->entities[i]),
                                         RTK_VALUE(Body, door), RTK_DEFAULT(Disguise));
        }
    }
}

static void equip_thief(rtk_tick *tick) {
    rtk_entity thief = tick->entities[0];
    Mission mission = draw_mission(tick);
    rtk_add(tick, thief, RTK_COPY(Mission, &mission));
    rtk_add(tick, thief, RTK_MAKE(Vitals, .health = FULL_HEALTH, .maximum = FULL_HEALTH));
    rtk_add(tick, thief, RTK_DEFAULT(Haul));
    rtk_give_control(tick, rtk_read(tick, rtk_owner)->player, thief);
}

static void walk(rtk_tick *tick) {
    Body *body = rtk_write(tick, Body);
    const Thief *thief = rtk_read(tick, Thief);
    const rtk_owner *owner = rtk_read(tick, rtk_owner);
    for (uint32_t i = 0; i < tick->count; i++) {
        if (!thief[i].piloting) {
            rtk_vec2 step = step_of(tick, owner[i].player, walking_speed);
            body[i].position = rtk_v2_add(body[i].position, step);
        }
    }
}

static void burn(rtk_tick *tick) {
    Vitals *vitals = rtk_write(tick, Vitals);
    const Burning *burning = rtk_read(tick, Burning);
    for (uint32_t i = 0; i < tick->count; i++) {
        uint64_t ticks = tick->elapsed - burning[i].since;
        if (ticks >= BURN_TICKS) {
            rtk_remove(tick, tick->entities[i], Burning);
            rtk_reach(tick, "burned-out");
        } else if (ticks % TICKS_PER_SCORCH == 0) {
            vitals[i].health -= SCORCH_HEALTH;
        }
        if (vitals[i].health <= 0) {
            rtk_emit(tick, tick->entities[i], RTK_DEFAULT(Died));
        }
    }
}

static void die(rtk_tick *tick) {
    rtk_edit(tick, rtk_read(tick, Thief)->seat, Seat)->respawn_ticks = RESPAWN_TICKS;
    rtk_destroy(tick, tick->entities[0]);
    rtk_reach(tick, "died");
}

static void bandage(rtk_tick *tick) {
    Vitals *vitals = rtk_edit(tick, rtk_controlled_by(tick, tick->sender), Vitals);
    if (vitals && vitals->health + BANDAGE_HEALTH <= vitals->maximum) {
        vitals->health += BANDAGE_HEALTH;
        rtk_reach(tick, "bandaged");
    }
}

// A marker is a row on the player's seat. An entity of its own would tell everyone that it exists.
static void mark(rtk_tick *tick) {
    rtk_add(tick, rtk_owned_by(tick, tick->sender, &seats),
            RTK_VALUE(Marker, .team = team_of(tick->sender),
                      .position = rtk_read(tick, Mark)->position,
                      .until = tick->elapsed + MARKER_TICKS));
    rtk_reach(tick, "marked");
}

static void fade_markers(rtk_tick *tick) {
    const Marker *marker = rtk_read(tick, Marker);
    for (uint32_t i = 0; i < tick->count; i++) {
        if (tick->elapsed >= marker[i].until) {
            rtk_remove(tick, tick->entities[i], Marker);
        }
    }
}

void declare_thieves(rtk_game *game) {
    walking_speed = (float)rtk_number_option(game, "speed", 6);
    RTK_ON(game, rtk_joined, seat_player);
    RTK_ON(game, rtk_left, unseat_player, RTK_USES(seats));
    RTK_SYSTEM(game, respawn, RTK_WRITE(Seat), RTK_READ(rtk_owner));
    RTK_SYSTEM(game, walk, RTK_WRITE(Body), RTK_READ(Thief), RTK_READ(rtk_owner));

    RTK_ON(game, rtk_joined, join_team, RTK_ON_SERVER);
    RTK_ON(game, rtk_spawned, equip_thief, RTK_ON_SERVER, RTK_WITH(Thief), RTK_READ(rtk_owner));
    RTK_SYSTEM(game, burn, RTK_ON_SERVER, RTK_WRITE(Vitals), RTK_READ(Burning));
    RTK_ON(game, Died, die, RTK_ON_SERVER, RTK_READ(Thief), RTK_WRITE(Seat, RTK_BY_HANDLE));
    RTK_ON(game, Bandage, bandage, RTK_ON_SERVER, RTK_PREDICTED, RTK_WRITE(Vitals, RTK_BY_HANDLE));
    RTK_ON(game, Mark, mark, RTK_ON_SERVER, RTK_USES(seats));
    RTK_SYSTEM(game, fade_markers, RTK_ON_SERVER, RTK_READ(Marker));
}
