// Sets the fields of Lua tables, sorts their keys, and guards records against misspelt names.
#include "script/tables.h"

#include "script/interpreter.h"

#include <stdlib.h>
#include <string.h>

void set_integer(lua_State *L, const char *name, lua_Integer value) {
    lua_pushinteger(L, value);
    lua_setfield(L, -2, name);
}

void set_number(lua_State *L, const char *name, lua_Number value) {
    lua_pushnumber(L, value);
    lua_setfield(L, -2, name);
}

void set_boolean(lua_State *L, const char *name, bool value) {
    lua_pushboolean(L, value);
    lua_setfield(L, -2, name);
}

void set_text(lua_State *L, const char *name, const char *text) {
    if (text) {
        lua_pushstring(L, text);
    } else {
        lua_pushboolean(L, false);
    }
    lua_setfield(L, -2, name);
}

void append(lua_State *L) {
    lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
}

// ---- Sorted keys

typedef struct sort_key {
    int type;           // Lua numbers its types in the order that we want
    long double number; // holds any integer exactly
    const char *text;
    size_t size;
    lua_Integer position;
} sort_key;

static int compare_keys(const void *left, const void *right) {
    const sort_key *a = left, *b = right;
    if (a->type != b->type) {
        return a->type - b->type;
    }
    if (a->type != LUA_TSTRING) {
        return (a->number > b->number) - (a->number < b->number);
    }
    int order = memcmp(a->text, b->text, a->size < b->size ? a->size : b->size);
    return order != 0 ? order : (a->size > b->size) - (a->size < b->size);
}

static sort_key sort_key_on_top(lua_State *L, lua_Integer position) {
    sort_key key = {.type = lua_type(L, -1), .position = position};
    if (key.type == LUA_TSTRING) {
        key.text = lua_tolstring(L, -1, &key.size);
    } else if (key.type == LUA_TBOOLEAN) {
        key.number = lua_toboolean(L, -1);
    } else if (key.type == LUA_TNUMBER) {
        key.number = lua_isinteger(L, -1) ? (long double)lua_tointeger(L, -1) : lua_tonumber(L, -1);
    } else {
        refuse(L, "a table with tables or functions as keys has no deterministic order; use an "
                  "entity's id or a machine's name as the key");
    }
    return key;
}

void push_sorted_keys(lua_State *L, int index) {
    index = lua_absindex(L, index);
    luaL_checkstack(L, 6, NULL);
    lua_newtable(L);
    int unsorted = lua_gettop(L);
    lua_Integer count = 0;
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        lua_pushvalue(L, -2);
        lua_rawseti(L, unsorted, ++count);
    }
    // Lua doesn't align its blocks for a long double.
    size_t room = ((size_t)count + 1) * sizeof(sort_key);
    char *space = lua_newuserdatauv(L, room, 0);
    sort_key *keys = (sort_key *)(space + (-(uintptr_t)space & (_Alignof(sort_key) - 1)));
    for (lua_Integer i = 0; i < count; i++) {
        lua_rawgeti(L, unsorted, i + 1);
        keys[i] = sort_key_on_top(L, i + 1);
        lua_pop(L, 1);
    }
    qsort(keys, (size_t)count, sizeof *keys, compare_keys);
    lua_createtable(L, (int)count, 0);
    for (lua_Integer i = 0; i < count; i++) {
        lua_rawgeti(L, unsorted, keys[i].position);
        lua_rawseti(L, -2, i + 1);
    }
    lua_replace(L, unsorted);
    lua_pop(L, 1);
}

// ---- Records

static int index_record(lua_State *L) {
    if (lua_type(L, 2) != LUA_TSTRING) {
        return 0;
    }
    luaL_getmetafield(L, 1, "__name");
    const char *what = lua_pushfstring(L, "%s field", lua_tostring(L, -1));
    push_sorted_keys(L, 1);
    int keys = lua_gettop(L);
    lua_newtable(L);
    for (lua_Integer i = 1; lua_rawgeti(L, keys, i) != LUA_TNIL; i++) {
        if (lua_type(L, -1) == LUA_TSTRING) {
            append(L);
        } else {
            lua_pop(L, 1);
        }
    }
    refuse_unknown(L, what, lua_tostring(L, 2), -2);
}

void make_record(lua_State *L, const char *type_name) {
    luaL_getsubtable(L, LUA_REGISTRYINDEX, "records");
    if (!luaL_getsubtable(L, -1, type_name)) {
        set_text(L, "__name", type_name);
        lua_pushcfunction(L, index_record);
        lua_setfield(L, -2, "__index");
    }
    lua_setmetatable(L, -3);
    lua_pop(L, 1);
}
