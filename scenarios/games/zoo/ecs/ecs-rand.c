// The fault: the boost's strength comes from rand.
#include "rally.h"

#include <stdlib.h>

static uint32_t boost_for(rtk_tick *tick, const Car *car) {
    return 10 + (FAULTY ? (uint32_t)rand() % 8 : rtk_random_below(rtk_match_random(tick), 8));
}

void retick_game(rtk_game *game) {
    declare_rally(game);
}
