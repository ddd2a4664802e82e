// Reads and changes the variables of a machine's Lua states, for vm_language.
#ifndef RETICK_VM_LUA_STATE_H
#define RETICK_VM_LUA_STATE_H

#include "vm/lua_api.h"

enum {
    MAX_LUA_STATES = 64
};

// The main thread of each state that is open. The other items are NULL.
extern lua_thread *lua_main_threads[MAX_LUA_STATES];

// Notes what the game keeps on the stack of each main thread. Call it while no script is running.
void lua_state_keep_stacks(void);

vm_state lua_state_read(void);
void lua_state_write(vm_object_id owner, const vm_value *key, const vm_value *value);
vm_object_id lua_state_add_table(vm_object_id neighbour);
uint64_t lua_state_digest_at(const vm_path *path);

#endif
