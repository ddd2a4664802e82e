// Computes a deterministic length for tables, and substitutes it for Lua's own.
//
// Lua has no hook for `#` on a plain table, so `#x` is loaded as `true^x`, and booleans get a __pow
// that measures its right side. `^` binds more tightly than `#` and groups to the right, so the
// operand stays the same in every expression.
#include "script/length.h"

#include <lualib.h>
#include <stdbool.h>
#include <string.h>

enum {
    // Holes up to this long are skipped, so that { 1, nil, 3 } has the length that people expect.
    LONGEST_HOLE = 8
};

// ---- Measuring

static bool has_item(lua_State *L, int table, lua_Integer index) {
    bool found = lua_rawgeti(L, table, index) != LUA_TNIL;
    lua_pop(L, 1);
    return found;
}

// Finds a border at or after `low`: an index that is 0 or has an item, while the next has none.
static lua_Integer find_border(lua_State *L, int table, lua_Integer low) {
    lua_Integer step = 1;
    for (; step <= LUA_MAXINTEGER / 4 - low && has_item(L, table, low + step); step *= 2) {
        low += step;
    }
    while (step /= 2) {
        low += has_item(L, table, low + step) ? step : 0;
    }
    return low;
}

static lua_Integer table_length(lua_State *L, int table) {
    lua_Integer length = find_border(L, table, 0);
    for (lua_Integer hole = 1; hole <= LONGEST_HOLE; hole++) {
        if (has_item(L, table, length + hole + 1)) {
            length = find_border(L, table, length + hole + 1);
            hole = 0;
        }
    }
    return length;
}

static bool is_plain_table(lua_State *L, int index) {
    int top = lua_gettop(L);
    bool is_plain = lua_istable(L, index) && luaL_getmetafield(L, index, "__len") == LUA_TNIL;
    lua_settop(L, top);
    return is_plain;
}

static int length_operator(lua_State *L) {
    if (!lua_isboolean(L, 1)) {
        return luaL_error(L, "attempt to perform arithmetic on a boolean value");
    }
    if (is_plain_table(L, 2)) {
        lua_pushinteger(L, table_length(L, 2));
    } else {
        lua_len(L, 2);
    }
    return 1;
}

// ---- The library

static int raw_length(lua_State *L) {
    luaL_argexpected(L, lua_istable(L, 1) || lua_type(L, 1) == LUA_TSTRING, 1, "table or string");
    lua_pushinteger(L, lua_istable(L, 1) ? table_length(L, 1) : (lua_Integer)lua_rawlen(L, 1));
    return 1;
}

static int push_upvalue(lua_State *L) {
    lua_pushvalue(L, lua_upvalueindex(1));
    return 1;
}

// Calls a function of the table library. If Lua's length differs from ours, the function gets a
// proxy table that reports ours.
static int call_with_length(lua_State *L) {
    lua_Integer length = is_plain_table(L, 1) ? table_length(L, 1) : -1;
    if (length >= 0 && (lua_Unsigned)length != lua_rawlen(L, 1)) {
        lua_newtable(L);
        lua_createtable(L, 0, 3);
        lua_pushvalue(L, 1);
        lua_setfield(L, -2, "__index");
        lua_pushvalue(L, 1);
        lua_setfield(L, -2, "__newindex");
        lua_pushinteger(L, length);
        lua_pushcclosure(L, push_upvalue, 1);
        lua_setfield(L, -2, "__len");
        lua_setmetatable(L, -2);
        lua_replace(L, 1);
    }
    return lua_tocfunction(L, lua_upvalueindex(1))(L);
}

void length_install(lua_State *L) {
    static const char *const measuring[] = {"concat", "insert", "remove", "unpack"};
    lua_getglobal(L, LUA_TABLIBNAME);
    for (size_t i = 0; i < sizeof measuring / sizeof *measuring; i++) {
        lua_getfield(L, -1, measuring[i]);
        lua_pushcclosure(L, call_with_length, 1);
        lua_setfield(L, -2, measuring[i]);
    }
    lua_register(L, "rawlen", raw_length);
    lua_pushboolean(L, true);
    lua_createtable(L, 0, 1);
    lua_pushcfunction(L, length_operator);
    lua_setfield(L, -2, "__pow");
    lua_setmetatable(L, -2);
    lua_pop(L, 2);
}

// ---- Source text. Each of these returns the end of what starts at `at`.

// Skips a long bracket, such as [==[ ... ]==]. Returns `at` for anything else.
static const char *skip_long_bracket(const char *at, const char *end) {
    const char *body = at + 1;
    while (body < end && *body == '=') {
        body++;
    }
    if (body >= end || *at != '[' || *body != '[') {
        return at;
    }
    const char *closer = NULL;
    for (const char *next = body + 1; next < end; next++) {
        if (*next == ']' && closer && next - closer == body - at) {
            return next + 1;
        }
        closer = *next == ']' ? next : *next == '=' ? closer : NULL;
    }
    return end;
}

// Skips a string, a comment, or else one byte.
static const char *skip_piece(const char *at, const char *end) {
    const char *next = at + 1;
    if (*at == '"' || *at == '\'') {
        for (; next < end && *next != *at; next++) {
            next += *next == '\\' && next + 1 < end;
        }
        return next + (next < end);
    }
    bool is_comment = *at == '-' && next < end && *next == '-';
    const char *bracket = is_comment ? at + 2 : at;
    const char *closed = bracket < end ? skip_long_bracket(bracket, end) : bracket;
    if (closed != bracket) {
        return closed;
    }
    while (is_comment && next < end && *next != '\n' && *next != '\r') {
        next++;
    }
    return next;
}

int length_load(lua_State *L, const char *source, size_t size, const char *chunk_name) {
    luaL_Buffer changed;
    luaL_buffinitsize(L, &changed, size);
    const char *end = source + size, *copied = source;
    for (const char *at = source; at < end; at = skip_piece(at, end)) {
        if (*at == '#') {
            luaL_addlstring(&changed, copied, (size_t)(at - copied));
            luaL_addstring(&changed, " true^");
            copied = at + 1;
        }
    }
    luaL_addlstring(&changed, copied, (size_t)(end - copied));
    luaL_pushresult(&changed);
    int status = luaL_loadbufferx(L, lua_tostring(L, -1), lua_rawlen(L, -1), chunk_name, "t");
    lua_remove(L, -2);
    return status;
}
