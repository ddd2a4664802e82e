// A game whose rules and state are in a Lua script, raid.lua. It builds with Lua 5.1 to 5.4 and
// with LuaJIT. `--set fault=NAME` plants one of the script's bugs. Built with LOCKSTEP, it has no
// save and no load.
#include <retick/adapter.h>

#include <lauxlib.h>
#include <lualib.h>
#include <string.h>

enum {
    PLAYERS = 4,
    RAID_INDEX = 1, // the table that the script returns stays on the stack
};

struct Raid {
    int32_t random, tick, chest;
    struct {
        int32_t x, gold;
    } heroes[PLAYERS];
};

enum {
    VALUE_COUNT = sizeof(struct Raid) / sizeof(int32_t)
};

static void *create(const rtk_setup *setup) {
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    bool is_loaded = luaL_loadfile(lua, RULES) == 0;
    lua_pushstring(lua, rtk_host_option(setup->host, "fault", ""));
    lua_pushinteger(lua, (lua_Integer)(setup->seed % 65536));
    if (!is_loaded || lua_pcall(lua, 2, 1, 0) != 0) {
        rtk_host_log(setup->host, lua_tostring(lua, RAID_INDEX));
        lua_close(lua);
        return NULL;
    }
    return lua;
}

static void destroy(void *lua) {
    lua_close(lua);
}

static void advance(void *lua, const void *inputs, uint64_t present) {
    (void)present;
    lua_getfield(lua, RAID_INDEX, "advance");
    for (int p = 0; p < PLAYERS; p++) {
        lua_pushinteger(lua, ((const uint8_t *)inputs)[p]);
    }
    lua_call(lua, PLAYERS, 0);
}

static size_t save(void *lua, void *buffer, size_t capacity) {
    int32_t values[VALUE_COUNT];
    lua_getfield(lua, RAID_INDEX, "save");
    lua_call(lua, 0, 1);
    for (int i = 0; i < VALUE_COUNT; i++) {
        lua_rawgeti(lua, RAID_INDEX + 1, i + 1);
        values[i] = (int32_t)lua_tointeger(lua, -1);
        lua_pop(lua, 1);
    }
    lua_pop(lua, 1);
    if (sizeof(struct Raid) <= capacity) {
        memcpy(buffer, values, sizeof(struct Raid));
    }
    return sizeof(struct Raid);
}

#ifndef LOCKSTEP
static bool load(void *lua, const void *buffer, size_t size) {
    struct Raid raid;
    if (size != sizeof raid) {
        return false;
    }
    memcpy(&raid, buffer, size);
    lua_getfield(lua, RAID_INDEX, "load");
    lua_pushinteger(lua, raid.random);
    lua_pushinteger(lua, raid.tick);
    lua_pushinteger(lua, raid.chest);
    for (int p = 0; p < PLAYERS; p++) {
        lua_pushinteger(lua, raid.heroes[p].x);
        lua_pushinteger(lua, raid.heroes[p].gold);
    }
    lua_call(lua, VALUE_COUNT, 0);
    return true;
}
#else
static void describe(void *lua, rtk_visitor *visitor) {
    struct Raid raid;
    save(lua, &raid, sizeof raid);
    rtk_visit_bytes(visitor, "raid", &raid, sizeof raid);
}
#endif

const rtk_adapter *retick_adapter(void) {
    static const rtk_adapter adapter = {
        .struct_size = sizeof adapter,
        .name = "raid",
        .max_players = PLAYERS,
        .input_size = 1,
        .create = create,
        .destroy = destroy,
        .advance = advance,
#ifdef LOCKSTEP
        .describe = describe,
#else
        .save = save,
        .load = load,
        .state_type = "struct Raid",
#endif
    };
    return &adapter;
}
