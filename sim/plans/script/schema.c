// The native functions that tell Lua what the game declares.
#include "script/values.h"

#include <stdio.h>
#include <string.h>

static const rtk_game *game_of(lua_State *L) {
    return cluster_game(host_of(L)->sim);
}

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
    luaL_argcheck(L, size == type->size, 2, "wrong size");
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

static bool file_has_string(const char *path, const char *text) {
    FILE *file = fopen(path, "rb");
    char *piece = NULL;
    size_t capacity = 0, size = strlen(text) + 1;
    bool found = false;
    for (ssize_t got = 0; file && !found && (got = getdelim(&piece, &capacity, 0, file)) > 0;) {
        // Linkers let a string share the end of a longer one.
        found = (size_t)got >= size && memcmp(piece + (size_t)got - size, text, size) == 0;
    }
    free(piece);
    if (file) {
        fclose(file);
    }
    return found;
}

// check_state(state). A game doesn't declare the states that it can reach, but its files have their
// names, which tells a misspelt state from one that is still to come.
static int native_check_state(lua_State *L) {
    const script_host *host = host_of(L);
    const char *state = luaL_checkstring(L, 1), *name = NULL;
    lua_newtable(L);
    for (size_t i = 0; (name = cluster_state_name(host->sim, i)); i++) {
        if (strcmp(name, state) == 0) {
            return 0;
        }
        lua_pushstring(L, name);
        append(L);
    }
    for (size_t i = 0; *state && (name = sandbox_image_file(host->image, i)); i++) {
        if (file_has_string(name, state)) {
            return 0;
        }
    }
    refuse_unknown(L, "state", state, -1);
}

const luaL_Reg schema_functions[] = {
    {"schema", native_schema},           {"decode", native_decode},
    {"encode", native_encode},           {"check_pattern", native_check_pattern},
    {"check_state", native_check_state}, {NULL, NULL},
};
