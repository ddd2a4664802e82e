// The outpost's match: its state, its events and its commands.
#ifndef OUTPOST_TYPES_H
#define OUTPOST_TYPES_H

#include <retick/retick.h>

// The ground is the plane z = 0, in cells of 1 by 1 around the origin.
#define HALF_WIDTH 12.0f

enum {
    TICK_RATE = 60,
    MOST_PLAYERS = 4,
    MOST_SOLDIERS = 24, // for each base
    MOST_IN_ORDER = 8,
    MOST_NAME_BYTES = 16,
    RAIDER_HEALTH = 40,
    SOLDIER_PRICE = 10,
    SHELL_PRICE = 5,
};

// Roles.
enum {
    ALLIES = 1 << 0,    // see all that any of them sees
    OBSERVERS = 1 << 1, // spectators, who also see the purses
};

// ---- Public state

typedef struct {
    RTK_DYN_GRID(uint8_t) depths; // of marshes and craters, which slow soldiers down
} Terrain;
RTK_SINGLETON(Terrain, RTK_DYN_GRID_FIELD(depths));

typedef struct {
    RTK_DYN_MAP(rtk_identity, uint32_t) kills; // of everyone who has had a base
    rtk_dyn_text news;
} Chronicle;
RTK_SINGLETON(Chronicle, RTK_DYN_MAP_FIELD(kills), RTK_FIELD(news));

// Of bases and soldiers, which are what a player sees with.
typedef struct {
    rtk_vec2 position;
} Body;
RTK_COMPONENT(Body, RTK_FIELD(position, .flags = RTK_POSITION));

typedef struct {
    rtk_identity founder;
    bool is_allied;
    RTK_DYN_SET(rtk_identity) votes; // to send its player away
} Base;
RTK_COMPONENT(Base, RTK_FIELD(founder), RTK_FIELD(is_allied, .initial = true),
              RTK_DYN_SET_FIELD(votes));

typedef struct {
    uint32_t soldiers, queued;
    rtk_entity training;
} Barracks;
RTK_COMPONENT(Barracks, RTK_FIELD(soldiers), RTK_FIELD(queued), RTK_FIELD(training));

typedef struct {
    rtk_entity base;
    int32_t health;
    RTK_DYN_LIST(rtk_vec2) waypoints;
} Soldier;
RTK_COMPONENT(Soldier, RTK_FIELD(base), RTK_FIELD(health, .initial = 60),
              RTK_DYN_LIST_FIELD(waypoints));

// ---- Restricted state: outpost.c says who gets each

typedef struct {
    uint32_t gold;
} Purse;
RTK_COMPONENT(Purse, RTK_FIELD(gold));

typedef struct {
    rtk_vec2 position;
} Raider;
RTK_COMPONENT(Raider, RTK_FIELD(position, .min = -HALF_WIDTH, .max = HALF_WIDTH,
                                .flags = RTK_POSITION, .bits = 14));

// A raider's. It is apart from the position, because it needs fewer updates.
typedef struct {
    int32_t health;
} Vitals;
RTK_COMPONENT(Vitals, RTK_FIELD(health, .initial = RAIDER_HEALTH, .flags = RTK_VARINT));

// The state of the task that sends the raiders.
typedef struct {
    uint32_t wave, left;
} Raids;
RTK_COMPONENT(Raids, RTK_FIELD(wave), RTK_FIELD(left));

// ---- Events of the server phase

typedef struct {
    int32_t gold;
} Receipt; // for one player: a bounty, or what raiders took
RTK_EVENT(Receipt, RTK_FIELD(gold));

typedef struct {
    uint32_t wave;
} Alarm; // for the allies
RTK_EVENT(Alarm, RTK_FIELD(wave));

typedef struct {
    rtk_vec2 position;
} Slain; // for those who see that raider
RTK_EVENT(Slain, RTK_FIELD(position));

// ---- Commands

RTK_EMPTY_COMMAND(Train);

typedef struct {
    RTK_SET(rtk_entity, MOST_IN_ORDER) soldiers;
    rtk_vec2 goal;
    bool appends; // the goal comes after their waypoints, instead of replacing them
} March;
RTK_COMMAND(March, RTK_SET_FIELD(soldiers), RTK_FIELD(goal, .min = -HALF_WIDTH, .max = HALF_WIDTH),
            RTK_FIELD(appends));

typedef struct {
    rtk_entity raider;
} Shell;
RTK_COMMAND(Shell, RTK_FIELD(raider));

typedef struct {
    bool is_allied;
} Ally;
RTK_COMMAND(Ally, RTK_FIELD(is_allied));

typedef struct {
    rtk_player against;
} Vote;
RTK_COMMAND(Vote, RTK_FIELD(against));

// A base whose player has lost its slot has no owner, so this leaves it out.
RTK_QUERY(bases, RTK_READ(Base), RTK_READ(Body), RTK_READ(rtk_owner));

// The column or row of the terrain that a coordinate lies in.
static inline uint32_t cell_of(float coordinate) {
    return rtk_to_uint32(rtk_min(coordinate + HALF_WIDTH, 2 * HALF_WIDTH - 1));
}

static inline rtk_vec2 step_toward(rtk_vec2 from, rtk_vec2 to, float length) {
    float distance = rtk_v2_distance(from, to);
    return distance <= length ? to : rtk_v2_lerp(from, to, length / distance);
}

// Takes the price from a base's purse. False if there is no such base, or it can't afford that.
bool pay(rtk_tick *tick, rtk_entity base, uint32_t price);

void declare_players(rtk_game *game);
void declare_soldiers(rtk_game *game);
void declare_raiders(rtk_game *game);
void declare_field(rtk_game *game);
void declare_menus(rtk_game *game);

#endif
