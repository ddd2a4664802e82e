// Carries a game's values between their C layout and Lua, by their field tables.
#ifndef RETICK_SCRIPT_VALUES_H
#define RETICK_SCRIPT_VALUES_H

#include "script/native.h"
#include "values/fields.h"
#include "values/sample.h"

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

#endif
