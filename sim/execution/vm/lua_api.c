// Finds Lua's functions in a machine, and hides how its versions differ.
#include "vm/lua_api.h"

#include "sandbox/blocks.h"
#include "sandbox/detours.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    REGISTRY_5_1 = -10000,
    GLOBALS_5_1 = -10002,
    REGISTRY = -1001000,
    GLOBALS_KEY = 2,
    LONGEST_NAME = 64,
};

lua_api lua;

static const char own_key;

// ---- Finding the functions

#define NAMED(name, member)                                                                        \
    { name, offsetof(lua_api, member) }
#define PLAIN(member) NAMED("lua_" #member, member)

static const struct {
    const char *name;
    size_t offset;
} functions[] = {
    PLAIN(gettop),
    PLAIN(settop),
    PLAIN(checkstack),
    PLAIN(type),
    PLAIN(toboolean),
    PLAIN(tonumber),
    PLAIN(tolstring),
    PLAIN(topointer),
    PLAIN(pushvalue),
    PLAIN(pushnil),
    PLAIN(pushboolean),
    PLAIN(pushnumber),
    PLAIN(pushinteger),
    PLAIN(pushlstring),
    PLAIN(pushlightuserdata),
    PLAIN(pushcclosure),
    PLAIN(pushthread),
    PLAIN(createtable),
    PLAIN(rawget),
    PLAIN(rawset),
    PLAIN(rawgeti),
    PLAIN(rawseti),
    PLAIN(next),
    PLAIN(getmetatable),
    PLAIN(getupvalue),
    PLAIN(setupvalue),
    PLAIN(getstack),
    PLAIN(getinfo),
    PLAIN(getlocal),
    PLAIN(sethook),
    PLAIN(call),
    PLAIN(pcall),
    PLAIN(resume),
    PLAIN(close),
    PLAIN(isinteger),
    PLAIN(tointegerx),
    NAMED("lua_tonumberx", tonumber),
    NAMED("lua_callk", call),
    NAMED("lua_pcallk", pcall),
    NAMED("luaJIT_setmode", set_jit_mode),
    NAMED("lua_pcallk", in_5_2),
    NAMED("lua_newuserdatauv", in_5_4),
    NAMED("lua_pushexternalstring", in_5_5),
};

// Lua may have been compiled as C++, which gives names such as _Z10lua_gettopP9lua_State.
static void keep_function(void *context, const char *name, sandbox_any_function function) {
    (void)context;
    size_t length = strlen(name);
    if (strncmp(name, "_Z", 2) == 0 && !strchr(name, '.')) {
        char *plain;
        length = strtoul(name + 2, &plain, 10);
        name = plain;
    }
    for (size_t i = 0; strncmp(name, "lua", 3) == 0 && i < sizeof functions / sizeof *functions;
         i++) {
        if (strlen(functions[i].name) == length && memcmp(functions[i].name, name, length) == 0) {
            memcpy((char *)&lua + functions[i].offset, &function, sizeof function);
        }
    }
}

bool lua_api_find(const sandbox *box) {
    lua = (lua_api){0};
    sandbox_each_function(box, keep_function, NULL);
    lua.registry = lua.in_5_2 ? REGISTRY : REGISTRY_5_1;
    for (size_t at = 0; at < offsetof(lua_api, isinteger); at += sizeof(sandbox_any_function)) {
        sandbox_any_function function;
        memcpy(&function, (char *)&lua + at, sizeof function);
        if (!function) {
            return false;
        }
    }
    return !lua.in_5_5;
}

// ---- The stack

void lua_api_pop(lua_thread *thread, int count) {
    lua.settop(thread, -count - 1);
}

void lua_api_push_globals(lua_thread *thread) {
    if (lua.in_5_2) {
        lua.rawgeti(thread, lua.registry, GLOBALS_KEY);
    } else {
        lua.pushvalue(thread, GLOBALS_5_1);
    }
}

lua_kind lua_api_push_field(lua_thread *thread, int table, const char *name) {
    lua.pushlstring(thread, name, strlen(name));
    lua.rawget(thread, table);
    return lua.type(thread, -1);
}

void lua_api_push_own(lua_thread *thread) {
    lua.pushlightuserdata(thread, &own_key);
    lua.rawget(thread, lua.registry);
    if (lua.type(thread, -1) == KIND_NIL) {
        lua_api_pop(thread, 1);
        lua.createtable(thread, 0, 0);
        lua.pushlightuserdata(thread, &own_key);
        lua.pushvalue(thread, -2);
        lua.rawset(thread, lua.registry);
    }
}

bool lua_api_is_own_key(lua_thread *thread, int index) {
    return lua.type(thread, index) == KIND_POINTER && lua.topointer(thread, index) == &own_key;
}

// Before 5.3 all numbers are reals, and the whole ones serve as integers.
static vm_value number_at(lua_thread *thread, int index) {
    const double exact_limit = 0x1p53;
    if (lua.isinteger && lua.tointegerx && lua.isinteger(thread, index)) {
        return (vm_value){VM_INTEGER, .bits = (uint64_t)lua.tointegerx(thread, index, NULL)};
    }
    double real = lua.tonumber(thread, index, NULL);
    if (!lua.isinteger && real > -exact_limit && real < exact_limit &&
        real == (double)(int64_t)real) {
        return (vm_value){VM_INTEGER, .bits = (uint64_t)(int64_t)real};
    }
    vm_value value = {.type = VM_REAL};
    memcpy(&value.bits, &real, sizeof real);
    return value;
}

vm_value lua_api_value(lua_thread *thread, int index) {
    size_t size;
    const char *text;
    switch (lua.type(thread, index)) {
    case KIND_NONE:
    case KIND_NIL: return (vm_value){.type = VM_NIL};
    case KIND_BOOLEAN: return (vm_value){VM_BOOLEAN, .bits = lua.toboolean(thread, index) != 0};
    case KIND_NUMBER: return number_at(thread, index);
    case KIND_STRING:
        text = lua.tolstring(thread, index, &size);
        return (vm_value){VM_TEXT, size, text};
    case KIND_POINTER:
        return (vm_value){VM_POINTER, .bits = (uintptr_t)lua.topointer(thread, index)};
    default: return (vm_value){VM_OBJECT, .bits = (uintptr_t)lua.topointer(thread, index)};
    }
}

void lua_api_push(lua_thread *thread, const vm_value *value) {
    double real;
    const void *pointer;
    memcpy(&real, &value->bits, sizeof real);
    memcpy(&pointer, &value->bits, sizeof pointer);
    switch (value->type) {
    case VM_BOOLEAN: lua.pushboolean(thread, (int)value->bits); break;
    case VM_INTEGER: lua.pushinteger(thread, (int64_t)value->bits); break;
    case VM_REAL: lua.pushnumber(thread, real); break;
    case VM_TEXT: lua.pushlstring(thread, value->text, value->bits); break;
    case VM_POINTER: lua.pushlightuserdata(thread, pointer); break;
    default: lua.pushnil(thread);
    }
}

// A script that is loaded from a string has all of its text for a name.
static const char *script_name(const char *source) {
    if (*source == '@' || *source == '=') {
        return basename(source + 1);
    }
    size_t length = strcspn(source, " \n(");
    return length < LONGEST_NAME && !source[length] ? basename(source) : "script";
}

bool lua_api_find_script(lua_thread *thread, int level, lua_frame *frame,
                         char place[VM_PLACE_BYTES]) {
    *place = '\0';
    while (lua.getstack(thread, level++, frame) && lua.getinfo(thread, "Sl", frame)) {
        int line = frame->after_source[lua.in_5_4 ? 2 : 0];
        if (line > 0) {
            snprintf(place, VM_PLACE_BYTES, "%.80s:%d", script_name(frame->source), line);
            return true;
        }
    }
    return false;
}

// ---- The order of keys

lua_key lua_api_key(lua_thread *thread, int index) {
    lua_key key = {.value = lua_api_value(thread, index)};
    if (key.value.type == VM_OBJECT || key.value.type == VM_POINTER) {
        sandbox_blocks blocks = sandbox_get_blocks(sandbox_current());
        const sandbox_block *block = sandbox_block_at(&blocks, key.value.bits);
        key.serial = block ? block->serial : 0;
    }
    return key;
}

int lua_api_compare_keys(const void *first, const void *second) {
    const lua_key *a = first, *b = second;
    uint64_t left = a->value.bits, right = b->value.bits;
    if (a->value.type != b->value.type) {
        return a->value.type < b->value.type ? -1 : 1;
    }
    if (a->serial != b->serial) {
        return a->serial < b->serial ? -1 : 1;
    }
    int order = a->value.type == VM_TEXT
                    ? memcmp(a->value.text, b->value.text, left < right ? left : right)
                    : 0;
    return order ? order : (left > right) - (left < right);
}

lua_keys lua_api_sorted_keys(lua_thread *thread, int table) {
    lua_keys keys = {0};
    for (lua.pushnil(thread); lua.next(thread, table); lua_api_pop(thread, 1)) {
        lua_key key = lua_api_key(thread, -2);
        key.index = keys.count;
        *ARRAY_PUSH(&keys) = key;
    }
    if (keys.count) {
        qsort(keys.items, keys.count, sizeof *keys.items, lua_api_compare_keys);
    }
    return keys;
}
