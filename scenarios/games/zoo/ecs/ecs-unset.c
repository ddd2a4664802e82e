// The fault: a table of gears on the stack has no entry for the top one.
#include "rally.h"

static uint32_t boost_for(rtk_tick *tick, const Car *car) {
    uint8_t gears[4];
    for (int i = 0; i < (FAULTY ? 3 : 4); i++) {
        gears[i] = (uint8_t)(40 - 10 * i);
    }
    return gears[car->speed < 150 ? car->speed / 50 : 3];
}

void retick_game(rtk_game *game) {
    declare_rally(game);
}
