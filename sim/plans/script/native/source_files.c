// The native function that loads a script's file, and explains its syntax errors.
#include "script/length.h"
#include "script/native/native.h"

#include <stdlib.h>
#include <string.h>

// For an invalid character, Lua's message gives only the number of its first byte.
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
        return lua_pushfstring(
            L,
            "%s. Outside strings and comments Lua accepts only ASCII: look for a "
            "curly quote, a no-break space or an accent",
            message);
    }
    return message;
}

_Noreturn static void refuse_syntax(lua_State *L, const char *path, const char *message) {
    // Lua truncates a long path, keeping its end.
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
        literal_ids_scan(&context_of(L)->monitor.ids, source);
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

const luaL_Reg native_source_files_functions[] = {
    {"load_file", native_load_file},
    {NULL, NULL},
};
