// The heist's match: what everyone knows of it, and what only some do.
#ifndef HEIST_TYPES_H
#define HEIST_TYPES_H

#include <retick/retick.h>

#define HALF_WIDTH 9.0f
#define REACH 1.2f

enum {
    MAX_THIEVES = 8,
    FULL_HEALTH = 100
};

// A team is also a role.
enum {
    RED_TEAM = 1 << 0,
    BLUE_TEAM = 1 << 1
};

typedef struct {
    int8_t move_x, move_y;
} Controls;
RTK_INPUT(Controls, RTK_FIELD(move_x, .min = -1, .max = 1), RTK_FIELD(move_y, .min = -1, .max = 1));

// Public state.

// Of thieves and the drone. The range is the walls, as a stored value never leaves it.
typedef struct {
    rtk_vec2 position;
} Body;
RTK_COMPONENT(Body, RTK_FIELD(position, .min = -HALF_WIDTH, .max = HALF_WIDTH,
                              .flags = RTK_POSITION, .teleport = 2, .bits = 16));

// A player's slot. It outlasts their thieves and is their scene, so they go when it does.
typedef struct {
    rtk_entity thief;
    uint32_t respawn_ticks;
} Seat;
RTK_COMPONENT(Seat, RTK_FIELD(thief), RTK_FIELD(respawn_ticks));

typedef struct {
    rtk_entity seat;
    bool piloting;
} Thief;
RTK_COMPONENT(Thief, RTK_FIELD(seat), RTK_FIELD(piloting));

typedef struct {
    uint8_t mask;
} Disguise;
RTK_COMPONENT(Disguise, RTK_FIELD(mask, .names = "none cat clown ghost", .max = 3));

typedef struct {
    uint8_t fill;
} Bar;
RTK_COMPONENT(Bar, RTK_FIELD(fill));

typedef struct {
    uint64_t since;
} Burning;
RTK_COMPONENT(Burning, RTK_FIELD(since));

typedef struct {
    uint32_t missions_done;
} Score;
RTK_SINGLETON(Score, RTK_FIELD(missions_done));

RTK_TAG(Drone);
RTK_TAG(Guard);
RTK_TAG(Loot);

// Restricted state: heist.c says who gets each.

// Where a guard or a piece of loot is.
typedef struct {
    rtk_vec2 position;
} Spot;
RTK_COMPONENT(Spot, RTK_FIELD(position, .flags = RTK_POSITION, .teleport = 2));

typedef struct {
    rtk_vec2 goal;
} Patrol;
RTK_COMPONENT(Patrol, RTK_FIELD(goal));

// How many players were given the drone in this tick. They control it only from the next.
typedef struct {
    uint32_t boarding;
} Cockpit;
RTK_COMPONENT(Cockpit, RTK_FIELD(boarding));

typedef struct {
    uint32_t pieces;
} Haul;
RTK_COMPONENT(Haul, RTK_FIELD(pieces));

typedef struct {
    uint8_t team;
    rtk_vec2 position;
    uint64_t until;
} Marker;
RTK_COMPONENT(Marker, RTK_FIELD(team, .flags = RTK_ROLES), RTK_FIELD(position), RTK_FIELD(until));

typedef struct {
    int32_t health, maximum;
} Vitals;
RTK_COMPONENT(Vitals, RTK_FIELD(health, .flags = RTK_VARINT, .group = "health"),
              RTK_FIELD(maximum, .flags = RTK_VARINT, .group = "health"));

typedef struct {
    uint32_t pieces_wanted;
} Mission;
RTK_COMPONENT(Mission, RTK_FIELD(pieces_wanted, .group = "mission"));

// Events of the server phase, each for a thief or the drone.
RTK_EMPTY_EVENT(Stole);
RTK_EMPTY_EVENT(Died);

// Commands.
RTK_EMPTY_COMMAND(Bandage);
RTK_EMPTY_COMMAND(Pilot); // takes the drone's controls, or lets go of them

typedef struct {
    rtk_vec2 position;
} Mark;
RTK_COMMAND(Mark, RTK_FIELD(position, .min = -HALF_WIDTH, .max = HALF_WIDTH));

// For the host's level scripts: puts a guard or a piece of loot somewhere.
typedef struct {
    rtk_entity entity;
    rtk_vec2 position;
} Place;
RTK_COMMAND(Place, RTK_FIELD(entity), RTK_FIELD(position, .min = -HALF_WIDTH, .max = HALF_WIDTH));

RTK_QUERY(seats, RTK_READ(Seat), RTK_READ(rtk_owner));

static inline rtk_vec2 step_of(rtk_tick *tick, rtk_player player, float speed) {
    const Controls *controls = rtk_input(tick, player, Controls);
    rtk_vec2 direction = rtk_v2_normalize(rtk_v2(controls->move_x, controls->move_y));
    return rtk_v2_scale(direction, speed * tick->dt);
}

Mission draw_mission(rtk_tick *tick);

void declare_thieves(rtk_game *game);
void declare_drone(rtk_game *game);
void declare_museum(rtk_game *game);
void declare_views(rtk_game *game);

#endif
