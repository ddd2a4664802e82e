// Makes up moves, and values for their dials.
#ifndef RETICK_FUZZ_INVENT_H
#define RETICK_FUZZ_INVENT_H

#include "fuzz/repertoire.h"

move invent_move(const repertoire *game, rtk_random *random);
uint8_t invent_wait(rtk_random *random);
// Gives one field of an input or a command another value, or any other move other details.
void invent_change(const repertoire *game, move *step, rtk_random *random);

#endif
