// Gives tables a length that depends only on their contents.
//
// For a table with holes, Lua's own length depends on how its keys were hashed, and therefore on
// addresses and on the time of day.
#ifndef RETICK_SCRIPT_LENGTH_H
#define RETICK_SCRIPT_LENGTH_H

#include <lauxlib.h>

// Makes `rawlen` and the table library use that length. Call it before length_load's chunks run.
void length_install(lua_State *L);

// Works like luaL_loadbufferx for source text, but `#` in the chunk gives that length.
int length_load(lua_State *L, const char *source, size_t size, const char *chunk_name);

#endif
