// A game whose structs have padding. OMIT names the one whose table leaves out a member, which lies
// where padding could. It is both C and C++.
#include <retick/retick.h>

#include <string.h>

#define COMPONENT 1
#define SINGLETON 2
#define INPUT 3
#define COMMAND 4
#define EVENT 5
#define ITEM 6
#define BIT_FIELD 7
#define NAMED_PADDING 8
#define LOCAL 9

typedef struct {
    uint8_t gear;
#if OMIT == COMPONENT
    uint8_t wear;
#elif OMIT == BIT_FIELD
    uint8_t is_locked : 1;
#elif OMIT == NAMED_PADDING
    uint8_t _pad[3];
#endif
    uint32_t miles;
} Bike;
RTK_COMPONENT(Bike, RTK_FIELD(gear), RTK_FIELD(miles));

typedef struct {
    uint16_t metres;
    uint8_t slope;
#if OMIT == ITEM
    bool is_wet;
#endif
} Stage;
RTK_STRUCT(Stage, RTK_FIELD(metres), RTK_FIELD(slope));

typedef struct {
    uint64_t prize;
    RTK_LIST(Stage, 2) stages;
#if OMIT == SINGLETON
    float wind;
#endif
} Race;
RTK_SINGLETON(Race, RTK_FIELD(prize), RTK_LIST_FIELD(stages, .type = RTK_TYPE(Stage)));

typedef struct {
    int16_t steer;
    bool pedal;
#if OMIT == INPUT
    bool paddle;
#endif
} Controls;
RTK_INPUT(Controls, RTK_FIELD(steer), RTK_FIELD(pedal));

typedef struct {
    uint32_t price;
    uint8_t count;
#if OMIT == COMMAND
    uint8_t sizes[2];
#endif
} Buy;
RTK_COMMAND(Buy, RTK_FIELD(price), RTK_FIELD(count));

typedef struct {
    bool is_front;
#if OMIT == EVENT
    int16_t depth;
#endif
    float seconds;
} Puncture;
RTK_EVENT(Puncture, RTK_FIELD(is_front), RTK_FIELD(seconds));

typedef struct {
    uint32_t colour;
    bool is_lit;
#if OMIT == LOCAL
    bool is_blinking;
#endif
} Lamp;
RTK_LOCAL_SINGLETON(Lamp, RTK_FIELD(colour), RTK_FIELD(is_lit));

static void add_bike(rtk_tick *tick) {
    rtk_spawn(tick, RTK_DEFAULT(Bike));
}

// Leaves garbage in the padding, as assigning a whole struct may.
static void ride(rtk_tick *tick) {
    Bike *bike = rtk_write(tick, Bike);
    const rtk_player first = {1};
    Bike next;
    memset(&next, (int)(tick->number & 0x7f), sizeof next);
    next.gear = rtk_input(tick, first, Controls)->pedal;
    next.miles = bike->miles + next.gear;
    memcpy(bike, &next, sizeof next);
}

void retick_game(rtk_game *game) {
    RTK_GAME(game, .name = "tables", .max_players = 2, .input = RTK_TYPE(Controls));
    RTK_ON(game, rtk_started, add_bike);
    RTK_SYSTEM(game, ride, RTK_WRITE(Bike));
    rtk_add_type(game, RTK_TYPE(Race));
    rtk_add_type(game, RTK_TYPE(Buy));
    rtk_add_type(game, RTK_TYPE(Puncture));
    rtk_add_type(game, RTK_TYPE(Lamp));
}
