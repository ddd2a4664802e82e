// Reports a script's calls of pairs, next, math.random and the clocks, and pins their results.
#include "vm/lua_builtins.h"

#include "base/digest.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum builtin {
    BUILTIN_PAIRS,
    BUILTIN_NEXT,
    BUILTIN_RANDOM,
    BUILTIN_TIME,
    BUILTIN_CLOCK,
    BUILTIN_DATE,
    BUILTIN_COUNT,
} builtin;

enum {
    ALL_RESULTS = -1,
    PINNED_TIME_S = 1700000000,
    // A loop's state is an array of keys, with these two beside them.
    LOOP_TABLE = 0,
    LOOP_POSITION = -1,
};

static const struct {
    const char *library, *name;
    vm_call_kind kind;
} builtins[BUILTIN_COUNT] = {
    {NULL, "pairs", VM_CALL_ORDER},     {NULL, "next", VM_CALL_ORDER},
    {"math", "random", VM_CALL_RANDOM}, {"os", "time", VM_CALL_CLOCK},
    {"os", "clock", VM_CALL_CLOCK},     {"os", "date", VM_CALL_CLOCK},
};

static const vm_watcher *current_watcher;
static lua_thread *caller;

lua_thread *lua_builtins_caller(void) {
    return caller;
}

// Pushes its results above the arguments, and returns how many there are.
static int call_original(lua_thread *thread, builtin which) {
    int count = lua.gettop(thread);
    lua.checkstack(thread, count + 2);
    lua_api_push_own(thread);
    lua.rawgeti(thread, -1, which + 1);
    for (int i = 1; i <= count; i++) {
        lua.pushvalue(thread, i);
    }
    lua.call(thread, count, ALL_RESULTS, 0, NULL);
    int results = lua.gettop(thread) - count - 1;
    lua.checkstack(thread, count + 4);
    return results;
}

static bool is_pinned(lua_thread *thread, builtin which, vm_call call, uint64_t *number) {
    const char *library = builtins[which].library;
    lua_frame frame;
    call.kind = builtins[which].kind;
    snprintf(call.function, sizeof call.function, "%s%s%s", library ? library : "",
             library ? "." : "", builtins[which].name);
    caller = thread;
    bool pins = lua_api_find_script(thread, 1, &frame, call.place) &&
                current_watcher->called(current_watcher->context, &call, number);
    caller = NULL;
    return pins;
}

// ---- The order of keys

static bool is_order_pinned(lua_thread *thread, builtin which, const lua_keys *keys) {
    vm_call call = {.arguments = keys->count};
    for (size_t i = 0; i < keys->count; i++) {
        const lua_key *key = &keys->items[i];
        bool is_object = key->value.type == VM_OBJECT || key->value.type == VM_POINTER;
        call.has_object_keys |= is_object;
        call.arguments =
            digest_number(call.arguments, is_object ? 0 : vm_value_digest(&key->value));
        call.result = digest_number(call.result, key->index);
    }
    uint64_t unused;
    return is_pinned(thread, which, call, &unused);
}

// A key may have been removed since the loop began.
static int continue_loop(lua_thread *thread) {
    lua.settop(thread, 1);
    lua.rawgeti(thread, 1, LOOP_TABLE);
    lua.rawgeti(thread, 1, LOOP_POSITION);
    int64_t position = (int64_t)lua.tonumber(thread, -1, NULL);
    do {
        lua.settop(thread, 2);
        lua.rawgeti(thread, 1, ++position);
        lua.pushvalue(thread, -1);
        lua.rawget(thread, 2);
    } while (lua.type(thread, -2) != KIND_NIL && lua.type(thread, -1) == KIND_NIL);
    lua.pushinteger(thread, position);
    lua.rawseti(thread, 1, LOOP_POSITION);
    return 2;
}

static bool has_own_order(lua_thread *thread) {
    int top = lua.gettop(thread);
    bool has_any =
        lua.getmetatable(thread, 1) && lua_api_push_field(thread, top + 1, "__pairs") != KIND_NIL;
    lua.settop(thread, top);
    return has_any;
}

static int replace_pairs(lua_thread *thread) {
    if (lua.type(thread, 1) != KIND_TABLE || has_own_order(thread)) {
        return call_original(thread, BUILTIN_PAIRS);
    }
    lua_keys keys = lua_api_sorted_keys(thread, 1);
    bool sorts = is_order_pinned(thread, BUILTIN_PAIRS, &keys);
    size_t *positions = must_allocate(keys.count + 1, sizeof *positions), index = 0;
    for (size_t i = 0; i < keys.count; i++) {
        positions[keys.items[i].index] = sorts ? i : keys.items[i].index;
    }
    lua.settop(thread, 1);
    lua.pushcclosure(thread, continue_loop, 0);
    lua.createtable(thread, (int)keys.count, 2);
    for (lua.pushnil(thread); index < keys.count && lua.next(thread, 1); index++) {
        lua_api_pop(thread, 1);
        lua.pushvalue(thread, -1);
        lua.rawseti(thread, 3, (int64_t)positions[index] + 1);
    }
    lua.settop(thread, 3);
    lua.pushvalue(thread, 1);
    lua.rawseti(thread, 3, LOOP_TABLE);
    lua.pushnil(thread);
    free(positions);
    free(keys.items);
    return 3;
}

// Only the first call of a traversal is compared, as sorting at each would take too long.
static int replace_next(lua_thread *thread) {
    if (lua.type(thread, 1) != KIND_TABLE) {
        return call_original(thread, BUILTIN_NEXT);
    }
    lua.settop(thread, 2);
    lua_key last = lua_api_key(thread, 2), best = {.index = SIZE_MAX};
    lua_keys keys = last.value.type == VM_NIL ? lua_api_sorted_keys(thread, 1) : (lua_keys){0};
    bool sorts = is_order_pinned(thread, BUILTIN_NEXT, &keys);
    free(keys.items);
    if (!sorts) {
        return call_original(thread, BUILTIN_NEXT);
    }
    size_t index = 0;
    for (lua.pushnil(thread); lua.next(thread, 1); lua_api_pop(thread, 1)) {
        lua_key key = lua_api_key(thread, -2);
        key.index = index++;
        if (lua_api_compare_keys(&key, &last) > 0 &&
            (best.index == SIZE_MAX || lua_api_compare_keys(&key, &best) < 0)) {
            best = key;
        }
    }
    lua.pushnil(thread);
    for (index = 0; best.index != SIZE_MAX && lua.next(thread, 1); lua_api_pop(thread, 1)) {
        if (index++ == best.index) {
            return 2;
        }
    }
    return 1;
}

// ---- Random numbers and clocks

// The original runs in any case, as it checks the arguments and moves the generator on.
static bool is_value_pinned(lua_thread *thread, builtin which, uint64_t *number) {
    vm_call call = {0};
    for (int i = 1; i <= lua.gettop(thread); i++) {
        vm_value argument = lua_api_value(thread, i);
        call.arguments = digest_number(call.arguments, vm_value_digest(&argument));
    }
    call_original(thread, which);
    vm_value result = lua_api_value(thread, -1);
    call.result = vm_value_digest(&result);
    return is_pinned(thread, which, call, number);
}

static int replace_random(lua_thread *thread) {
    int count = lua.gettop(thread);
    uint64_t number = 0;
    if (!is_value_pinned(thread, BUILTIN_RANDOM, &number)) {
        return 1;
    }
    double low = count > 1 ? lua.tonumber(thread, 1, NULL) : 1;
    double high = count > 0 ? lua.tonumber(thread, count, NULL) : 0;
    if (count == 0) {
        lua.pushnumber(thread, (double)(number >> 11) * 0x1p-53);
    } else if (high >= low && low > -0x1p53 && high < 0x1p53) {
        lua.pushinteger(thread, (int64_t)low + (int64_t)(number % (uint64_t)(high - low + 1)));
    } else {
        lua.pushinteger(thread, low > 0 && low < 0x1p53 ? (int64_t)(number >> 12) : 0);
    }
    return 1;
}

static int replace_time(lua_thread *thread) {
    uint64_t number = 0;
    if (lua.type(thread, 1) > KIND_NIL) {
        return call_original(thread, BUILTIN_TIME);
    }
    if (is_value_pinned(thread, BUILTIN_TIME, &number)) {
        lua.pushinteger(thread, PINNED_TIME_S + (int64_t)number / 1000);
    }
    return 1;
}

static int replace_clock(lua_thread *thread) {
    uint64_t number = 0;
    if (is_value_pinned(thread, BUILTIN_CLOCK, &number)) {
        lua.pushnumber(thread, (double)number / 1000);
    }
    return 1;
}

static int replace_date(lua_thread *thread) {
    uint64_t number = 0;
    if (lua.type(thread, 2) > KIND_NIL) {
        return call_original(thread, BUILTIN_DATE);
    }
    lua.settop(thread, 1);
    if (is_value_pinned(thread, BUILTIN_DATE, &number)) {
        lua.settop(thread, 1);
        lua.pushinteger(thread, PINNED_TIME_S);
        call_original(thread, BUILTIN_DATE);
    }
    return 1;
}

void lua_builtins_replace(lua_thread *thread, const vm_watcher *watcher, unsigned *replaced) {
    static lua_function *const replacements[BUILTIN_COUNT] = {
        replace_pairs, replace_next, replace_random, replace_time, replace_clock, replace_date};
    current_watcher = watcher;
    int top = lua.gettop(thread);
    for (builtin each = 0; each < BUILTIN_COUNT; each++, lua.settop(thread, top)) {
        const char *library = builtins[each].library, *name = builtins[each].name;
        if (*replaced >> each & 1) {
            continue;
        }
        lua_api_push_own(thread);
        lua_api_push_globals(thread);
        if (library && lua_api_push_field(thread, top + 2, library) != KIND_TABLE) {
            continue;
        }
        int table = lua.gettop(thread);
        if (lua_api_push_field(thread, table, name) == KIND_FUNCTION) {
            lua.rawseti(thread, top + 1, each + 1);
            lua.pushlstring(thread, name, strlen(name));
            lua.pushcclosure(thread, replacements[each], 0);
            lua.rawset(thread, table);
            *replaced |= 1U << each;
        }
    }
}
