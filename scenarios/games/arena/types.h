// The arena's match: all that its machines must agree on.
#ifndef ARENA_TYPES_H
#define ARENA_TYPES_H

#include <retick/retick.h>

#define ARENA_HALF_WIDTH 22.0f
#define FIGHTER_RADIUS 0.8f

enum {
    FULL_HEALTH = 100,
    CHAT_BYTES = 96
};

enum {
    WEAPON_NONE,
    WEAPON_BULLET,
    WEAPON_ROCKET
};
#define WEAPON_NAMES "none bullet rocket"

enum {
    ITEM_MEDKIT,
    ITEM_SHIELD
};
#define ITEM_NAMES "medkit shield"

typedef struct {
    int8_t move_x, move_y;
    uint8_t aim; // in 256ths of a turn, from east towards north
    uint8_t fire;
} Controls;
RTK_INPUT(Controls, RTK_FIELD(move_x, .min = -1, .max = 1), RTK_FIELD(move_y, .min = -1, .max = 1),
          RTK_FIELD(aim), RTK_FIELD(fire, .names = WEAPON_NAMES, .max = WEAPON_ROCKET));

typedef struct {
    rtk_vec2 position;
    float heading;
} Body;
RTK_COMPONENT(Body, RTK_FIELD(position, .flags = RTK_POSITION, .teleport = 3),
              RTK_FIELD(heading, .flags = RTK_ROTATION));

// A player's slot. It outlasts their fighters and is their scene, so they go when it does.
typedef struct {
    rtk_entity fighter;
    uint32_t respawn_ticks, kills, deaths;
} Seat;
RTK_COMPONENT(Seat, RTK_FIELD(fighter), RTK_FIELD(respawn_ticks), RTK_FIELD(kills),
              RTK_FIELD(deaths));

typedef struct {
    rtk_entity seat;
    int32_t health;
    uint32_t reload_ticks, shield_ticks;
} Fighter;
RTK_COMPONENT(Fighter, RTK_FIELD(seat), RTK_FIELD(health), RTK_FIELD(reload_ticks),
              RTK_FIELD(shield_ticks));

typedef struct {
    RTK_LIST(uint8_t, 4) items;
} Inventory;
RTK_COMPONENT(Inventory, RTK_LIST_FIELD(items, .names = ITEM_NAMES));

typedef struct {
    uint8_t kind;
    rtk_entity seat; // of whoever fired it
    rtk_vec2 velocity;
} Shot;
RTK_COMPONENT(Shot, RTK_FIELD(kind, .names = WEAPON_NAMES), RTK_FIELD(seat), RTK_FIELD(velocity));

// A pad holds a Pickup until someone takes it, and gets a new one after a while.
typedef struct {
    uint32_t restock_ticks;
} Pad;
RTK_COMPONENT(Pad, RTK_FIELD(restock_ticks));

typedef struct {
    uint8_t item;
} Pickup;
RTK_COMPONENT(Pickup, RTK_FIELD(item, .names = ITEM_NAMES));

RTK_TAG(Lamp);

typedef struct {
    rtk_player from;
    char text[CHAT_BYTES];
} ChatLine;
RTK_STRUCT(ChatLine, RTK_FIELD(from), RTK_FIELD(text));

typedef struct {
    RTK_LIST(ChatLine, 6) lines;
} Chat;
RTK_SINGLETON(Chat, RTK_LIST_FIELD(lines, .type = RTK_TYPE(ChatLine)));

// Both events are for a fighter, and name the seat of whoever did it.
typedef struct {
    rtk_entity by;
    int32_t damage;
    rtk_vec2 shove;
} Hit;
RTK_EVENT(Hit, RTK_FIELD(by), RTK_FIELD(damage), RTK_FIELD(shove));

typedef struct {
    rtk_entity by;
} Killed;
RTK_EVENT(Killed, RTK_FIELD(by));

typedef struct {
    char text[CHAT_BYTES];
} Say;
RTK_COMMAND(Say, RTK_FIELD(text));

typedef struct {
    uint8_t slot;
} UseItem;
RTK_COMMAND(UseItem, RTK_FIELD(slot, .max = 3));

RTK_QUERY(fighters, RTK_READ(Body), RTK_READ(Fighter));
RTK_QUERY(seats, RTK_READ(Seat), RTK_READ(rtk_owner));

static inline rtk_vec2 toward(float radians, float length) {
    return rtk_v2(rtk_cos(radians) * length, rtk_sin(radians) * length);
}

void declare_match(rtk_game *game);
void declare_menu(rtk_game *game);
void declare_controls(rtk_game *game);
void declare_views(rtk_game *game);
void declare_effects(rtk_game *game);

#endif
