// The fault: the turbo pulses with the system's clock.
#include "rally.h"

#include <time.h>

static uint32_t boost_for(rtk_tick *tick, const Car *car) {
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return 10 + (FAULTY ? (uint32_t)(now.tv_nsec / 100000000) : tick->number / 6 % 10);
}

void retick_game(rtk_game *game) {
    declare_rally(game);
}
