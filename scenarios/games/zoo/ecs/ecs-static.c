// The fault: every fourth boost is stronger, by a count in a global.
#include "rally.h"

static uint32_t boosts_used;

static uint32_t boost_for(rtk_tick *tick, const Car *car) {
    return (FAULTY ? boosts_used++ : car->boosts) % 4 == 0 ? 30 : 10;
}

void retick_game(rtk_game *game) {
    declare_rally(game);
}
