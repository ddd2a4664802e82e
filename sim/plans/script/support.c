// The native functions that need no game: order, records, refusals, files, print and failures.
#include "script/length.h"
#include "script/native.h"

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
        refuse(L, "tables and functions as keys have no order that repeats from run to run; "
                  "use an entity's id or a machine's name as the key");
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

// export(function) wraps it in a C function. A tail call to a Lua function, as in
// `return world:find("Shot")`, would erase the script's line before an error could name it.
static int native_export(lua_State *L) {
    lua_settop(L, 1);
    lua_pushcclosure(L, call_upvalue, 1);
    return 1;
}

// Lua names only the first byte of a character that it can't take, as a number.
static const char *with_hint(lua_State *L, const char *message, long line) {
    static const char *const hints[][2] = {
        {"'<\\255>'", "The file may be UTF-16: save it as UTF-8"},
        {"'<\\254>'", "The file may be UTF-16: save it as UTF-8"},
        {"'<\\127>'", "If this file is a game, try: retick check GAME"},
    };
    for (size_t i = 0; line == 1 && i < sizeof hints / sizeof *hints; i++) {
        if (strstr(message, hints[i][0])) {
            return lua_pushfstring(L, "%s. %s", message, hints[i][1]);
        }
    }
    const char *byte = strstr(message, "near '<\\");
    if (byte && strtol(byte + strlen("near '<\\"), NULL, 10) > 127) {
        return lua_pushfstring(L,
                               "%s. Outside strings and comments Lua takes only ASCII: look for a "
                               "curly quote, a no-break space or an accent",
                               message);
    }
    return message;
}

_Noreturn static void refuse_syntax(lua_State *L, const char *path, const char *message) {
    // Lua cuts a long path down to its end.
    size_t path_length = strlen(path) < LUA_IDSIZE ? strlen(path) : LUA_IDSIZE - 1;
    if (strlen(message) > path_length && message[path_length] == ':') {
        char *rest = NULL;
        long line = strtol(message + path_length + 1, &rest, 10);
        if (line > 0 && strncmp(rest, ": ", 2) == 0) {
            refuse_at(L, path, (int)line, with_hint(L, rest + 2, line));
        }
    }
    refuse_at(L, path, 1, message);
}

// Pushes the file's text without what Lua skips: a byte order mark, and a line such as "#!retick".
static void push_source(lua_State *L, const char *path) {
    FILE *file = fopen(path, "rbe");
    if (!file) {
        refuse(L, "cannot open %s", path);
    }
    luaL_Buffer text;
    luaL_buffinit(L, &text);
    for (size_t got; (got = fread(luaL_prepbuffer(&text), 1, LUAL_BUFFERSIZE, file)) > 0;) {
        luaL_addsize(&text, got);
    }
    fclose(file);
    luaL_pushresult(&text);
    size_t size;
    const char *whole = lua_tolstring(L, -1, &size);
    size_t skipped = strncmp(whole, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    skipped += whole[skipped] == '#' ? strcspn(whole + skipped, "\n") : 0;
    lua_pushlstring(L, whole + skipped, size - skipped);
    lua_remove(L, -2);
}

// load_file(path, environment) returns its chunk.
static int native_load_file(lua_State *L) {
    const char *path = luaL_checkstring(L, 1);
    // The file is first compiled as it is, so that a syntax error quotes what its author wrote.
    int status = luaL_loadfilex(L, path, "t");
    if (status == LUA_OK) {
        push_source(L, path);
        size_t size;
        const char *source = lua_tolstring(L, -1, &size);
        observer_find_literal_ids(host_of(L), source);
        status = length_load(L, source, size, lua_pushfstring(L, "@%s", path));
    }
    if (status == LUA_ERRMEM) {
        return lua_error(L);
    }
    if (status == LUA_ERRFILE) {
        refuse(L, "%s", lua_tostring(L, -1));
    }
    if (status != LUA_OK) {
        refuse_syntax(L, path, lua_tostring(L, -1));
    }
    lua_pushvalue(L, 2);
    lua_setupvalue(L, -2, 1);
    return 1;
}

// print(text)
static int native_print(lua_State *L) {
    script_host *host = host_of(L);
    size_t size = 0;
    const char *text = luaL_checklstring(L, 1, &size);
    size_t had = strlen(host->printed);
    size_t added = size < PRINTED_BYTES ? size : PRINTED_BYTES;
    size_t kept = had < PRINTED_BYTES - added ? had : PRINTED_BYTES - added;
    host->printed_more |= kept < had || added < size;
    memmove(host->printed, host->printed + had - kept, kept);
    for (size_t i = 0; i < added; i++) {
        char byte = text[size - added + i];
        host->printed[kept + i] = (char)(byte ? byte : ' ');
    }
    host->printed[kept + added] = '\0';
    return 0;
}

// fail(message, detail, subject) ends the run with a finding. The subject is the script's own words
// for what failed, which tell the failures of one statement apart.
static int native_fail(lua_State *L) {
    script_host *host = host_of(L);
    host->failure = must_copy(luaL_checkstring(L, 1));
    host->failure_detail = must_copy(lua_tostring(L, 2));
    host->failure_subject = must_copy(lua_tostring(L, 3));
    interpreter_stop(L);
}

// parse_duration(text) returns microseconds, or nil and the reason.
static int native_parse_duration(lua_State *L) {
    uint64_t duration_us = 0;
    rtk_netsim_error error;
    if (!rtk_netsim_parse_duration(luaL_checkstring(L, 1), &duration_us, &error)) {
        lua_pushnil(L);
        lua_pushstring(L, error.message);
        return 2;
    }
    lua_pushinteger(L, (lua_Integer)duration_us);
    return 1;
}

// to_float(number) rounds it as a float field would.
static int native_to_float(lua_State *L) {
    lua_pushnumber(L, (float)luaL_checknumber(L, 1));
    return 1;
}

const luaL_Reg support_functions[] = {
    {"sorted_keys", native_sorted_keys},
    {"refuse", native_refuse},
    {"refuse_unknown", native_refuse_unknown},
    {"export", native_export},
    {"load_file", native_load_file},
    {"print", native_print},
    {"fail", native_fail},
    {"parse_duration", native_parse_duration},
    {"to_float", native_to_float},
    {NULL, NULL},
};
