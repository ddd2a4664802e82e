// Builds the Lua code of the API into the program, and loads it on demand.
#include "script/modules.h"

#include "script/length.h"

#include <stdbool.h>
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
    X(requirements)                                                                                \
    X(scenarios)                                                                                   \
    X(screen)                                                                                      \
    X(show)                                                                                        \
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
            // Errors are reported at the innermost chunk whose name starts with "@", so only the
            // user's scripts may have such names.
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

void modules_open(lua_State *L, const luaL_Reg *const *natives) {
    length_install(L);
    lua_register(L, "require", require_module);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    lua_newtable(L);
    for (; *natives; natives++) {
        luaL_setfuncs(L, *natives, 0);
    }
    lua_setfield(L, -2, "native");
    lua_pop(L, 1);
}
