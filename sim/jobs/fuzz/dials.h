// Turns a move's dials into the fields of an input or a command.
#ifndef RETICK_FUZZ_DIALS_H
#define RETICK_FUZZ_DIALS_H

#include "fuzz/census.h"
#include "fuzz/repertoire.h"

// Who sends the value.
typedef struct dial_setting {
    const rtk_game *game;
    const rtk_world *world; // or NULL
    rtk_player player;
    census *entities;
} dial_setting;

// Changes the fields of a valid value that the dials name. Whatever they hold, it stays valid.
void dials_apply(const move *step, const panel *board, const dial_setting *sender, uint8_t *value);

// What a dial's value comes to.
uint64_t knob_integer(const knob *field, uint64_t value);
double knob_real(const knob *field, uint64_t value);

#endif
