// The part of Lua's API that all versions share, as the attached machine has it. The harness's own
// Lua may be another version, so its headers aren't used here.
#ifndef RETICK_VM_LUA_API_H
#define RETICK_VM_LUA_API_H

#include "vm/vm.h"

typedef struct lua_thread lua_thread;
typedef int lua_function(lua_thread *thread);

typedef enum lua_kind {
    KIND_NONE = -1,
    KIND_NIL,
    KIND_BOOLEAN,
    KIND_POINTER,
    KIND_NUMBER,
    KIND_STRING,
    KIND_TABLE,
    KIND_FUNCTION,
} lua_kind;

// The start of lua_Debug, with room for the rest.
typedef struct lua_frame {
    int event;
    const char *name, *name_kind, *kind, *source;
    int after_source[64];
} lua_frame;

// Where a later version has more parameters, an earlier one ignores their registers.
typedef struct lua_api {
    int (*gettop)(lua_thread *);
    void (*settop)(lua_thread *, int index);
    int (*checkstack)(lua_thread *, int count);
    int (*type)(lua_thread *, int index);
    int (*toboolean)(lua_thread *, int index);
    double (*tonumber)(lua_thread *, int index, int *is_number);
    const char *(*tolstring)(lua_thread *, int index, size_t *size);
    const void *(*topointer)(lua_thread *, int index);
    void (*pushvalue)(lua_thread *, int index);
    void (*pushnil)(lua_thread *);
    void (*pushboolean)(lua_thread *, int value);
    void (*pushnumber)(lua_thread *, double value);
    void (*pushinteger)(lua_thread *, int64_t value);
    void (*pushlstring)(lua_thread *, const char *text, size_t size);
    void (*pushlightuserdata)(lua_thread *, const void *pointer);
    void (*pushcclosure)(lua_thread *, lua_function *function, int upvalue_count);
    int (*pushthread)(lua_thread *);
    void (*createtable)(lua_thread *, int item_count, int other_count);
    void (*rawget)(lua_thread *, int table);
    void (*rawset)(lua_thread *, int table);
    void (*rawgeti)(lua_thread *, int table, int64_t key);
    void (*rawseti)(lua_thread *, int table, int64_t key);
    int (*next)(lua_thread *, int table);
    int (*getmetatable)(lua_thread *, int index);
    const char *(*getupvalue)(lua_thread *, int function, int number);
    const char *(*setupvalue)(lua_thread *, int function, int number);
    int (*getstack)(lua_thread *, int level, lua_frame *frame);
    int (*getinfo)(lua_thread *, const char *what, lua_frame *frame);
    const char *(*getlocal)(lua_thread *, const lua_frame *frame, int number);
    void (*sethook)(lua_thread *, void (*hook)(lua_thread *, lua_frame *), int mask, int count);
    void (*call)(lua_thread *, int argument_count, int result_count, intptr_t, void *);
    sandbox_any_function pcall, resume, close;

    // These are NULL in some versions.
    int (*isinteger)(lua_thread *, int index);
    int64_t (*tointegerx)(lua_thread *, int index, int *is_number);
    int (*set_jit_mode)(lua_thread *, int index, int mode);
    sandbox_any_function in_5_2, in_5_4, in_5_5;

    int registry; // its index
} lua_api;

extern lua_api lua;

// Fills in `lua`. False if the machine lacks one of the functions, or has an unknown version.
bool lua_api_find(const sandbox *box);

void lua_api_pop(lua_thread *thread, int count);
void lua_api_push_globals(lua_thread *thread);
// Pushes a field of the table at an absolute index, without metamethods, and returns its kind.
lua_kind lua_api_push_field(lua_thread *thread, int table, const char *name);
// Pushes the harness's own table in the registry, or its key.
void lua_api_push_own(lua_thread *thread);
bool lua_api_is_own_key(lua_thread *thread, int index);

// A text is borrowed. For an object, `bits` is its address.
vm_value lua_api_value(lua_thread *thread, int index);
// Takes anything but an object.
void lua_api_push(lua_thread *thread, const vm_value *value);

// Finds the innermost frame of a script, from that level on. `place` is empty if there is none.
bool lua_api_find_script(lua_thread *thread, int level, lua_frame *frame,
                         char place[VM_PLACE_BYTES]);

// ---- The order of keys

// Numbers and texts sort by value, and objects in the order in which they were allocated.
typedef struct lua_key {
    vm_value value;
    uint64_t serial;
    size_t index; // in the VM's own order
} lua_key;

typedef ARRAY_OF(lua_key) lua_keys;

lua_key lua_api_key(lua_thread *thread, int index);
int lua_api_compare_keys(const void *first, const void *second);
// Takes an absolute index. free(keys.items) releases them.
lua_keys lua_api_sorted_keys(lua_thread *thread, int table);

#endif
