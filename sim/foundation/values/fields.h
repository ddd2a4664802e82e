// Reads and writes a game's values, as their field tables lay them out.
#ifndef RETICK_VALUES_FIELDS_H
#define RETICK_VALUES_FIELDS_H

#include <inttypes.h>
#include <retick/inspect.h>

// An entity as scripts name it: its slot, generation, born and digest.
#define ENTITY_ID_FORMAT "%" PRIu32 ".%" PRIu32 "@%" PRIu32 "#%08" PRIx32

// The game's own record of a type that any copy of the game declared.
const rtk_type_info *type_info(const rtk_game *game, const rtk_type *type);
// Whether the type is one of the game's own match components, as opposed to one of the runtime's.
bool is_game_component(const rtk_type_info *info);
bool can_name_entity(const rtk_game *game, const rtk_type_info *info);
// How many floats a vector or a quaternion has; 0 for other kinds.
uint32_t kind_floats(rtk_kind kind);
// The name of an integer's value, or NULL. It has *size bytes and no terminating zero.
const char *value_name(const rtk_field *field, uint64_t value, size_t *size);
uint64_t value_name_count(const rtk_field *field);
// Integers of `size` bytes at any alignment. Loading extends the sign of an RTK_KIND_INT.
uint64_t load_integer(const void *at, rtk_items items);
void store_integer(void *at, uint32_t size, uint64_t value);
// Puts a key, laid out as the field's keys are, in its place in a set or a map. Returns its index,
// or -1 if there is no room.
int32_t add_key(const rtk_field *field, uint8_t *container, const uint8_t *key);

#endif
