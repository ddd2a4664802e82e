// Builds and reads Lua tables on the stack.
#ifndef RETICK_SCRIPT_TABLES_H
#define RETICK_SCRIPT_TABLES_H

#include <lua.h>
#include <stdbool.h>

// Each of these sets a field of the table on top of the stack.
void set_integer(lua_State *L, const char *name, lua_Integer value);
void set_number(lua_State *L, const char *name, lua_Number value);
void set_boolean(lua_State *L, const char *name, bool value);
void set_text(lua_State *L, const char *name, const char *text); // NULL becomes false
// Pops the top value and appends it to the list below it.
void append(lua_State *L);

// Pushes a list of the keys of the table at `index`: booleans, numbers and then strings, each in
// ascending order. Other keys have no deterministic order, and raise an error.
void push_sorted_keys(lua_State *L, int index);
// Turns the table on top into a record, which raises an error if a script reads a field that it
// lacks.
void make_record(lua_State *L, const char *type_name);

#endif
