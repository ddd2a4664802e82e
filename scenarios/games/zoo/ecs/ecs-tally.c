// The fault: each boost is weaker than the last, by a count that a system keeps on the heap.
#include "rally.h"

#include <stdlib.h>

static struct Tally { uint32_t fullest, used; } * tally;

static uint32_t boost_for(rtk_tick *tick, const Car *car) {
    if (!tally) {
        tally = calloc(1, sizeof *tally);
        tally->fullest = 40;
    }
    tally->used++;
    return tally->fullest - (FAULTY ? tally->used % 16 : 0);
}

void retick_game(rtk_game *game) {
    declare_rally(game);
}
