// Two components that between them have a field of every kind and form, padding included.
#ifndef RETICK_TESTS_KINDS_H
#define RETICK_TESTS_KINDS_H

#include "rig/blank_game.h"

typedef struct {
    uint8_t small;
    float real;
} Inner;
RTK_STRUCT(Inner, RTK_FIELD(small, .initial = 3), RTK_FIELD(real));

typedef struct {
    bool flag;
    int64_t i64;
    int8_t i8;
    int16_t i16;
    int32_t i32;
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float real;
    double precise;
    rtk_vec2 v2;
    rtk_vec3 v3;
    rtk_vec4 v4;
    rtk_quat turn;
    rtk_entity entity;
    rtk_player player;
    int16_t array[3];
    Inner inner, inners[2];
} Plain;

static const rtk_vec3 PLAIN_V3 = {1, 2, 3};

#define PLAIN_FIELDS                                                                               \
    RTK_FIELD(flag, .initial = 1), RTK_FIELD(i64), RTK_FIELD(i8, .initial = -5), RTK_FIELD(i16),   \
        RTK_FIELD(i32), RTK_FIELD(u8), RTK_FIELD(u16), RTK_FIELD(u32), RTK_FIELD(u64),             \
        RTK_FIELD(real, .initial = 0.5), RTK_FIELD(precise), RTK_FIELD(v2, .initial = 2),          \
        RTK_FIELD(v3, .initial_value = &PLAIN_V3), RTK_FIELD(v4), RTK_FIELD(turn),                 \
        RTK_FIELD(entity), RTK_FIELD(player), RTK_ARRAY_FIELD(array, .initial = 9),                \
        RTK_FIELD(inner, .type = RTK_TYPE(Inner)),                                                 \
        RTK_ARRAY_FIELD(inners, .type = RTK_TYPE(Inner))
RTK_COMPONENT(Plain, PLAIN_FIELDS);

typedef char Label[6];
typedef struct {
    char title[12];
    RTK_LIST(Inner, 4) list;
    RTK_SET(int16_t, 4) set;
    RTK_MAP(Label, int32_t, 4) map;
    RTK_GRID(uint8_t, 9) grid;
} Bag;

#define BAG_FIELDS                                                                                 \
    RTK_FIELD(title), RTK_LIST_FIELD(list, .type = RTK_TYPE(Inner)), RTK_SET_FIELD(set),           \
        RTK_MAP_FIELD(map), RTK_GRID_FIELD(grid)
RTK_COMPONENT(Bag, BAG_FIELDS);

// Each sets every field, over padding and unused items that hold the given byte.
void fill_plain(Plain *plain, uint8_t unused);
void fill_bag(Bag *bag, uint8_t unused);
bool is_filled_plain(const Plain *plain);
bool is_filled_bag(const Bag *bag);

#endif
