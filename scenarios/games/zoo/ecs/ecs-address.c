// The fault: of two fuel cells on the heap, the one at the lower address burns.
#include "rally.h"

#include <stdlib.h>

static uint32_t boost_for(rtk_tick *tick, const Car *car) {
    uint32_t *petrol = malloc(sizeof *petrol);
    uint32_t *nitro = malloc(sizeof *nitro);
    *petrol = 10;
    *nitro = 25;
    uint32_t burnt = FAULTY && (uintptr_t)nitro < (uintptr_t)petrol ? *nitro : *petrol;
    free(petrol);
    free(nitro);
    return burnt;
}

void retick_game(rtk_game *game) {
    declare_rally(game);
}
