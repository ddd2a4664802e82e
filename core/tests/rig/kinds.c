// Fills values of every kind, and recognizes them again.
#include "rig/kinds.h"

#include <string.h>

// clang-format off
#define EACH_NUMBER(X)                                                                             \
    X(flag, true) X(i64, INT64_MIN + 1) X(i8, -128) X(i16, -300) X(i32, -70000) X(u8, 255)         \
    X(u16, 65000) X(u32, 4000000000) X(u64, UINT64_MAX - 1) X(real, 1.5f) X(precise, 0.1)          \
    X(v2.x, 1) X(v2.y, 2) X(v3.x, 3) X(v3.y, 4) X(v3.z, 5) X(v4.x, 6) X(v4.y, 7) X(v4.z, 8)        \
    X(v4.w, 9) X(turn.x, 0.5f) X(turn.y, -0.5f) X(turn.z, 0.5f) X(turn.w, -0.5f)                   \
    X(entity.slot, 1) X(entity.generation, 2) X(entity.born, 3) X(entity.digest, 4)                \
    X(player.number, 2) X(array[0], 10) X(array[1], 11) X(array[2], 12) X(inner.small, 13)         \
    X(inner.real, 14) X(inners[0].small, 15) X(inners[0].real, 16) X(inners[1].small, 17)          \
    X(inners[1].real, 18)
// clang-format on

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are members
#define SET(member, value) plain->member = value;
#define IS(member, value) &&plain->member == value
// NOLINTEND(bugprone-macro-parentheses)

void fill_plain(Plain *plain, uint8_t unused) {
    memset(plain, unused, sizeof *plain);
    EACH_NUMBER(SET)
}

bool is_filled_plain(const Plain *plain) {
    return plain EACH_NUMBER(IS);
}

void fill_bag(Bag *bag, uint8_t unused) {
    memset(bag, unused, sizeof *bag);
    memcpy(bag->title, "caf\u00E9", 6);
    bag->list.count = 1;
    bag->list.items[0].small = 1;
    bag->list.items[0].real = 2;
    bag->set.count = bag->map.count = 0;
    rtk_set_add(&bag->set, 256);
    rtk_set_add(&bag->set, -1);
    bag->map.values[rtk_map_add(&bag->map, "gold")] = 30;
    bag->map.values[rtk_map_add(&bag->map, "axe")] = 1;
    bag->grid.width = 2;
    bag->grid.height = 3;
    memcpy(bag->grid.cells, "abcdef", 6);
}

bool is_filled_bag(const Bag *bag) {
    return bag && strcmp(bag->title, "caf\u00E9") == 0 && bag->list.count == 1 &&
           bag->list.items[0].small == 1 && bag->list.items[0].real == 2 && bag->set.count == 2 &&
           bag->set.keys[0] == -1 && bag->set.keys[1] == 256 && bag->map.count == 2 &&
           rtk_map_find(&bag->map, "gold") == 1 && bag->map.values[1] == 30 &&
           bag->grid.width == 2 && bag->grid.height == 3 &&
           memcmp(bag->grid.cells, "abcdef", 6) == 0;
}
