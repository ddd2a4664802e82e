// Lua 5.1 to 5.4 and LuaJIT, through the public API of the machine's own copy.
#ifndef RETICK_VM_LUA_LANGUAGE_H
#define RETICK_VM_LUA_LANGUAGE_H

#include "vm/vm.h"

extern const vm_language lua_language;

#endif
