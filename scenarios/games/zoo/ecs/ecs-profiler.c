// A system reads the clock and counts its calls in globals, which never reach the match.
#include "rally.h"

#include <time.h>

clock_t last_boost;
uint64_t boosts_run;

static uint32_t boost_for(rtk_tick *tick, const Car *car) {
    last_boost = clock();
    boosts_run++;
    return 10 + car->boosts % 3;
}

void retick_game(rtk_game *game) {
    declare_rally(game);
}
