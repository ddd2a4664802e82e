// Carries a game's values between their C layout and Lua, by their field tables.
#ifndef RETICK_SCRIPT_VALUES_H
#define RETICK_SCRIPT_VALUES_H

#include "script/native.h"

// ---- Layout (fields.c)

// The game's own record of a type that any copy of the game declared.
const rtk_type_info *type_info(const rtk_game *game, const rtk_type *type);
// How many floats a vector or a quaternion has; 0 for other kinds.
uint32_t kind_floats(rtk_kind kind);
// The name of an integer's value, not closed by a zero, or NULL.
const char *value_name(const rtk_field *field, uint64_t value, size_t *size);
uint64_t value_name_count(const rtk_field *field);
// Integers of `size` bytes at any alignment. Loading extends the sign of an RTK_KIND_INT.
uint64_t load_integer(const void *at, rtk_items items);
void store_integer(void *at, uint32_t size, uint64_t value);
// Puts a key, laid out as the field's keys are, in its place in a set or a map. Returns its index,
// or -1 if there is no room.
int32_t add_key(const rtk_field *field, uint8_t *container, const uint8_t *key);

// ---- Entities go by their id, which is text (fields.c)

void push_entity_id(lua_State *L, rtk_entity entity, bool local);
// False unless it is the id of a match entity.
bool parse_entity_id(const char *id, rtk_entity *entity);

// ---- To Lua (value_read.c)

// Pushes a record. The function at the absolute index `entity_maker` turns ids into entities.
void push_value(lua_State *L, const rtk_type *type, const void *value, int entity_maker);
void push_entity(lua_State *L, rtk_entity entity, bool local, int entity_maker);
void push_vector(lua_State *L, const void *floats, uint32_t count);

// ---- From Lua (value_write.c)

// Sets those fields of `value` that the table at `index` names, and refuses what doesn't fit.
void write_value(lua_State *L, int index, const rtk_type *type, void *value);
// Refuses a pattern with names or kinds of value that no value of the type has.
void check_pattern(lua_State *L, int index, const rtk_type *type);

// ---- For bots (value_draw.c)

// Overwrites a valid value with a random one, whose entities are those of `world`, or none if that
// is NULL. Numbers stay within their range, with its ends and zero favoured.
void draw_value(const rtk_game *game, const rtk_type *type, const rtk_world *world,
                rtk_random *random, void *value);

#endif
