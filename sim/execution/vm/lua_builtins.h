// Replaces the functions of Lua's library whose results may differ between machines.
#ifndef RETICK_VM_LUA_BUILTINS_H
#define RETICK_VM_LUA_BUILTINS_H

#include "vm/lua_api.h"

// Replaces those that exist by now. `replaced` has a bit for each, and starts as 0.
void lua_builtins_replace(lua_thread *thread, const vm_watcher *watcher, unsigned *replaced);
// The thread whose call is being reported, with its arguments on the stack; or NULL.
lua_thread *lua_builtins_caller(void);

#endif
