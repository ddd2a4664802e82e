// Loads the Lua modules that implement the API.
#ifndef RETICK_SCRIPT_MODULES_H
#define RETICK_SCRIPT_MODULES_H

#include <lauxlib.h>

// Defines the `require` that these modules use. The module "native" gets the functions of all the
// tables in `natives`, which ends with NULL.
void modules_open(lua_State *L, const luaL_Reg *const *natives);
// Pushes a module, loading it if necessary.
void modules_push(lua_State *L, const char *name);

#endif
