// Fighters on platforms, whose views show what is predicted beside what is confirmed.
#ifndef BRAWL_TYPES_H
#define BRAWL_TYPES_H

#include <retick/retick.h>

enum {
    FULL_HEALTH = 100,
    MOST_CARDS = 3
};

typedef struct {
    int8_t move;
} Controls;
RTK_INPUT(Controls, RTK_FIELD(move, .min = -1, .max = 1));

typedef struct {
    rtk_vec2 position;
} Body;
RTK_COMPONENT(Body, RTK_FIELD(position, .flags = RTK_POSITION));

typedef struct {
    rtk_vec2 center, size;
} Platform;
RTK_COMPONENT(Platform, RTK_FIELD(center), RTK_FIELD(size));

typedef struct {
    int32_t points;
} Health;
RTK_COMPONENT(Health, RTK_FIELD(points, .initial = FULL_HEALTH));

// Dying is a state, and the fighter is destroyed only later, so views can wait for the server.
typedef struct {
    uint32_t ticks_left;
} Dead;
RTK_COMPONENT(Dead, RTK_FIELD(ticks_left, .initial = 60));

// Each card adds its number to a strike.
typedef struct {
    RTK_DYN_LIST(int32_t) cards;
} Hand;
RTK_COMPONENT(Hand, RTK_DYN_LIST_FIELD(cards));

typedef struct {
    rtk_entity leader;
} Follower;
RTK_COMPONENT(Follower, RTK_FIELD(leader));

typedef struct {
    uint32_t round;
} Duel;
RTK_SINGLETON(Duel, RTK_FIELD(round, .initial = 1));

typedef struct {
    rtk_entity target;
} Strike;
RTK_COMMAND(Strike, RTK_FIELD(target));

RTK_EMPTY_COMMAND(DrawCard);
RTK_EMPTY_EVENT(Struck);

void declare_views(rtk_game *game);

#endif
