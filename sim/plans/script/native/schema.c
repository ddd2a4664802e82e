// Native functions that describe the game's types, and encode and decode their values.
#include "script/native/native.h"
#include "script/values.h"
#include "values/sample.h"

#include <string.h>

static const char *role_name(const rtk_type *type) {
    switch (type->role) {
    case RTK_ROLE_COMPONENT: return "component";
    case RTK_ROLE_SINGLETON: return "singleton";
    case RTK_ROLE_LOCAL_SINGLETON: return "local singleton";
    case RTK_ROLE_LOCAL_FIELDS:
        return type->host->role == RTK_ROLE_COMPONENT ? "component's fields" : "singleton's fields";
    case RTK_ROLE_COMMAND: return "command";
    case RTK_ROLE_EVENT:
    case RTK_ROLE_LOCAL_EVENT: return "event";
    default: return "other";
    }
}

static void push_roles(lua_State *L, const rtk_game *game) {
    lua_newtable(L);
    const rtk_type_info *info = NULL;
    for (uint32_t i = 0; (info = rtk_game_type(game, i)); i++) {
        if (!info->internal) {
            set_text(L, info->type->name, role_name(info->type));
        }
    }
}

static void push_local_code(lua_State *L, const rtk_game *game) {
    lua_newtable(L);
    const rtk_declaration *code = NULL;
    for (uint32_t i = 0; (code = rtk_game_declaration(game, i)); i++) {
        if (code->local) {
            lua_newtable(L);
            set_text(L, "name", code->name);
            set_text(L, "on", code->on ? code->on->name : NULL);
            append(L);
        }
    }
}

// schema() returns { tick_rate, input = its type's name, roles = by type, local_code = a list }.
static int native_schema(lua_State *L) {
    const rtk_game *game = game_of(L);
    const rtk_game_info *info = rtk_game_get_info(game);
    lua_newtable(L);
    set_integer(L, "tick_rate", info->tick_rate);
    set_text(L, "input", info->input ? info->input->name : NULL);
    push_roles(L, game);
    lua_setfield(L, -2, "roles");
    push_local_code(L, game);
    lua_setfield(L, -2, "local_code");
    return 1;
}

static const rtk_type_info *type_named(lua_State *L, int index) {
    const rtk_type_info *info = rtk_game_find_type(game_of(L), luaL_checkstring(L, index));
    luaL_argcheck(L, info, index, "no such type");
    return info;
}

// decode(type, bytes, entity_maker) returns a record.
static int native_decode(lua_State *L) {
    const rtk_type *type = type_named(L, 1)->type;
    size_t size = 0;
    const char *bytes = luaL_checklstring(L, 2, &size);
    luaL_argcheck(L, size >= type->size, 2, "wrong size");
    push_value(L, type, bytes, 3);
    return 1;
}

// encode(type, fields[, seed, node]) returns bytes. Other fields have their defaults or, with a
// seed, random values that fit what that machine predicts.
static int native_encode(lua_State *L) {
    const rtk_type_info *info = type_named(L, 1);
    const rtk_type *type = info->type;
    lua_settop(L, 4);
    void *value = lua_newuserdatauv(L, type->size, 0);
    if (type->size > 0) {
        memcpy(value, info->defaults, type->size);
    }
    if (lua_isinteger(L, 3)) {
        rtk_random random = rtk_random_seeded((uint64_t)lua_tointeger(L, 3));
        const rtk_machine *runtime = machine_at(L, 4)->runtime;
        const rtk_world *world = runtime ? rtk_machine_world(runtime, RTK_WORLD_PREDICTED) : NULL;
        sample_value(game_of(L), type, world, &random, value);
    }
    write_value(L, 2, type, value);
    lua_pushlstring(L, value, type->size);
    return 1;
}

// check_pattern(type, pattern)
static int native_check_pattern(lua_State *L) {
    check_pattern(L, 2, type_named(L, 1)->type);
    return 0;
}

const luaL_Reg native_schema_functions[] = {
    {"schema", native_schema},
    {"decode", native_decode},
    {"encode", native_encode},
    {"check_pattern", native_check_pattern},
    {NULL, NULL},
};
