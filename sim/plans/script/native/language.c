// Native functions that need no game: sorted keys, errors, print and float rounding.
#include "script/native/native.h"

#include <string.h>

// sorted_keys(table)
static int native_sorted_keys(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    push_sorted_keys(L, 1);
    return 1;
}

// refuse(message)
static int native_refuse(lua_State *L) {
    refuse(L, "%s", luaL_checkstring(L, 1));
}

// refuse_unknown(what, name, names)
static int native_refuse_unknown(lua_State *L) {
    refuse_unknown(L, luaL_checkstring(L, 1), luaL_checkstring(L, 2), 3);
}

static int call_upvalue(lua_State *L) {
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    return lua_gettop(L);
}

// export(function) wraps it in a C function. Otherwise a tail call to it, as in
// `return world:find("Shot")`, would erase the script's line before an error could name it.
static int native_export(lua_State *L) {
    lua_settop(L, 1);
    lua_pushcclosure(L, call_upvalue, 1);
    return 1;
}

// print(text)
static int native_print(lua_State *L) {
    script_context *context = context_of(L);
    size_t size = 0;
    const char *text = luaL_checklstring(L, 1, &size);
    size_t had = strlen(context->printed);
    size_t added = size < PRINTED_BYTES ? size : PRINTED_BYTES;
    size_t kept = had < PRINTED_BYTES - added ? had : PRINTED_BYTES - added;
    context->printed_more |= kept < had || added < size;
    memmove(context->printed, context->printed + had - kept, kept);
    for (size_t i = 0; i < added; i++) {
        char byte = text[size - added + i];
        context->printed[kept + i] = (char)(byte ? byte : ' ');
    }
    context->printed[kept + added] = '\0';
    return 0;
}

// to_float(number) rounds it as a float field would.
static int native_to_float(lua_State *L) {
    lua_pushnumber(L, (float)luaL_checknumber(L, 1));
    return 1;
}

const luaL_Reg native_language_functions[] = {
    {"sorted_keys", native_sorted_keys},
    {"refuse", native_refuse},
    {"refuse_unknown", native_refuse_unknown},
    {"export", native_export},
    {"print", native_print},
    {"to_float", native_to_float},
    {NULL, NULL},
};
