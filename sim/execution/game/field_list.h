// Keeps the fields of a state, and compares two such lists by their paths.
#ifndef RETICK_GAME_FIELD_LIST_H
#define RETICK_GAME_FIELD_LIST_H

#include "game/live_state.h"

// A number of this type. A signed one has been extended to 64 bits.
rtk_scalar field_scalar(const data_type *type, uint64_t bits);

// All zero is empty.
typedef ARRAY_OF(rtk_difference) field_list;

// A field_visitor whose context is the list.
bool field_list_add(void *context, const rtk_difference *field);
void field_list_clear(field_list *list);
void field_list_each(const field_list *list, field_visitor *each, void *context);
// Visits the fields that differ, and then those that only one side has. Returns whether it found
// any.
bool field_list_diff(const field_list *left, const field_list *right, field_visitor *each,
                     void *context);

#endif
