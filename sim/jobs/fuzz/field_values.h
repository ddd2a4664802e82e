// Turns a move's dials into the fields of an input or a command.
#ifndef RETICK_FUZZ_FIELD_VALUES_H
#define RETICK_FUZZ_FIELD_VALUES_H

#include "fuzz/entity_pool.h"
#include "fuzz/grammar.h"

// Who sends the value.
typedef struct value_sender {
    const rtk_game *game;
    const rtk_world *world; // or NULL
    rtk_player player;
    entity_pool *entities;
} value_sender;

// Changes the fields of a valid value that the dials name. Whatever they hold, it stays valid.
void field_values_apply(const move *step, const type_layout *layout, const value_sender *sender,
                        uint8_t *value);

// What a dial's value comes to.
uint64_t field_integer(const field_desc *field, uint64_t value);
double field_real(const field_desc *field, uint64_t value);

#endif
