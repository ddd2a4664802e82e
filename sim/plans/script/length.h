// A length for tables that follows from their contents alone. Lua's own, for a table with holes,
// depends on where its keys were hashed to, and so on addresses and on the time of day.
#ifndef RETICK_SCRIPT_LENGTH_H
#define RETICK_SCRIPT_LENGTH_H

#include <lauxlib.h>

// Makes `rawlen` and the table library use that length. Call it before length_load's chunks run.
void length_install(lua_State *L);

// As luaL_loadbufferx for source text, but `#` in the chunk gives that length.
int length_load(lua_State *L, const char *source, size_t size, const char *chunk_name);

#endif
