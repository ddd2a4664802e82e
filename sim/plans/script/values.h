// Converts a game's values between their C layout and Lua, using their field tables.
#ifndef RETICK_SCRIPT_VALUES_H
#define RETICK_SCRIPT_VALUES_H

#include "script/context.h"

// ---- To Lua (value_read.c)

// Pushes a record. The function at the absolute index `entity_maker` turns ids into entities.
void push_value(lua_State *L, const rtk_type *type, const void *value, int entity_maker);
void push_entity(lua_State *L, rtk_entity entity, bool local, int entity_maker);
void push_vector(lua_State *L, const void *floats, uint32_t count);

// ---- From Lua (value_write.c)

// Sets the fields of `value` that the table at `index` names. Raises an error if one doesn't fit.
void write_value(lua_State *L, int index, const rtk_type *type, void *value);
// Raises an error if the pattern has a name or a kind of value that the type can't have.
void check_pattern(lua_State *L, int index, const rtk_type *type);

#endif
