// Builds the Lua code of the API into the program, and loads it on demand.
#include "script/length.h"
#include "script/native.h"

#include <string.h>

#define MODULES(X)                                                                                 \
    X(bot)                                                                                         \
    X(check)                                                                                       \
    X(clock)                                                                                       \
    X(compare)                                                                                     \
    X(environment)                                                                                 \
    X(expect)                                                                                      \
    X(journal)                                                                                     \
    X(link)                                                                                        \
    X(machine)                                                                                     \
    X(scenarios)                                                                                   \
    X(show)                                                                                        \
    X(situation)                                                                                   \
    X(sim)                                                                                         \
    X(world)

#define EMBED(name)                                                                                \
    __asm__(".pushsection .rodata\n"                                                               \
            "script_module_" #name ":\n"                                                           \
            ".incbin \"" SCRIPT_MODULE_FOLDER "/" #name ".lua\"\n"                                 \
            ".byte 0\n"                                                                            \
            ".popsection");                                                                        \
    __attribute__((visibility("hidden"))) extern const char script_module_##name[];
MODULES(EMBED)

static const struct {
    const char *name, *source;
} modules[] = {
#define ROW(name) {#name, script_module_##name},
    MODULES(ROW)
#undef ROW
};

static int open_module(lua_State *L) {
    const char *name = lua_tostring(L, 1);
    for (size_t i = 0; i < sizeof modules / sizeof modules[0]; i++) {
        if (strcmp(modules[i].name, name) == 0) {
            // Only scripts have names that start with "@": that is how errors find their place.
            const char *chunk = lua_pushfstring(L, "=retick.%s", name);
            const char *source = modules[i].source;
            if (length_load(L, source, strlen(source), chunk) != LUA_OK) {
                return lua_error(L);
            }
            lua_call(L, 0, 1);
            return 1;
        }
    }
    return luaL_error(L, "no module %s", name);
}

void modules_push(lua_State *L, const char *name) {
    luaL_requiref(L, name, open_module, false);
}

static int require_module(lua_State *L) {
    modules_push(L, luaL_checkstring(L, 1));
    return 1;
}

static int open_native(lua_State *L) {
    lua_newtable(L);
    luaL_setfuncs(L, support_functions, 0);
    luaL_setfuncs(L, action_functions, 0);
    luaL_setfuncs(L, reading_functions, 0);
    luaL_setfuncs(L, schema_functions, 0);
    luaL_setfuncs(L, run_functions, 0);
    luaL_setfuncs(L, observer_functions, 0);
    return 1;
}

void modules_open(lua_State *L) {
    length_install(L);
    lua_register(L, "require", require_module);
    luaL_requiref(L, "native", open_native, false);
    lua_pop(L, 1);
}
