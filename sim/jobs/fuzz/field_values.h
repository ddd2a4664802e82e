// Writes a move's field values into an input or a command.
#ifndef RETICK_FUZZ_FIELD_VALUES_H
#define RETICK_FUZZ_FIELD_VALUES_H

#include "fuzz/entity_pool.h"
#include "fuzz/grammar.h"

// The player who sends the value, and what that player sees.
typedef struct value_sender {
    const rtk_game *game;
    const rtk_world *world; // or NULL
    rtk_player player;
    entity_pool *entities;
} value_sender;

// Changes the fields that the move names. A valid value stays valid, whatever the move holds.
void field_values_apply(const move *step, const type_layout *layout, const value_sender *sender,
                        uint8_t *value);

// These bring any stored value into the field's range.
uint64_t field_integer(const field_desc *field, uint64_t value);
double field_real(const field_desc *field, uint64_t value);

#endif
