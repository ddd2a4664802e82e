// Native functions that copy a machine's worlds into Lua, which never points into a machine.
#include "game/adapter.h"
#include "script/native/native.h"
#include "script/values.h"

#include <stdlib.h>
#include <string.h>

typedef struct world_source {
    const rtk_machine *runtime;
    const rtk_world *world;
    bool local;
} world_source;

static const void *find_value(const world_source *from, rtk_entity entity, const rtk_type *type) {
    if (type->role != RTK_ROLE_LOCAL_FIELDS) {
        return rtk_world_get(from->world, entity, type);
    }
    return from->local ? NULL : rtk_machine_local_fields(from->runtime, entity, type);
}

static void push_copy(lua_State *L, const rtk_type *type, const void *value) {
    luaL_Buffer copy;
    size_t size = rtk_value_copy(type, value, NULL, 0);
    rtk_value_copy(type, value, luaL_buffinitsize(L, &copy, size), size);
    luaL_pushresultsize(&copy, size);
}

// Pushes the bytes of each entity's value, by slot.
static void push_column(lua_State *L, const world_source *from, const rtk_type *type) {
    // Local fields can outlast their component, so every entity is asked for them.
    const rtk_type *with = type->role == RTK_ROLE_COMPONENT ? type : NULL;
    lua_newtable(L);
    for (rtk_entity entity = {0}; rtk_world_next(from->world, with, &entity);) {
        const void *value = find_value(from, entity, type);
        if (value) {
            push_copy(L, type, value);
            lua_rawseti(L, -2, entity.slot);
        }
    }
}

static void push_values(lua_State *L, const world_source *from, const rtk_game *game) {
    lua_newtable(L);
    const rtk_type_info *info = NULL;
    for (uint32_t i = 0; (info = rtk_game_type(game, i)); i++) {
        const rtk_type *type = info->type;
        rtk_role role = type->role == RTK_ROLE_LOCAL_FIELDS ? type->host->role : type->role;
        bool is_single = role == (from->local ? RTK_ROLE_LOCAL_SINGLETON : RTK_ROLE_SINGLETON);
        const void *single = is_single ? find_value(from, (rtk_entity){0}, type) : NULL;
        if (info->internal || (role != RTK_ROLE_COMPONENT && !single)) {
            continue;
        }
        if (single) {
            push_copy(L, type, single);
        } else {
            push_column(L, from, type);
        }
        lua_setfield(L, -2, type->name);
    }
}

static void set_entities(lua_State *L, const world_source *from) {
    lua_newtable(L);
    lua_newtable(L);
    for (rtk_entity entity = {0}; rtk_world_next(from->world, NULL, &entity);) {
        lua_pushstring(L, format_entity_id(entity, from->local).text);
        lua_rawseti(L, -3, entity.slot);
        lua_pushinteger(L, entity.slot);
        append(L);
    }
    lua_setfield(L, -3, "slots");
    lua_setfield(L, -2, "ids");
}

// A Lua error would skip the runtime's clean-up, so the fields are first written to a buffer. Each
// entry is a scalar, its path and its text.
static bool write_field(void *out, const rtk_difference *field) {
    fwrite(&field->left, sizeof field->left, 1, out);
    fprintf(out, "%s%c%.*s%c", field->field, 0, (int)field->left.text_size,
            field->left.text ? field->left.text : "", 0);
    return true;
}

static void push_scalar(lua_State *L, rtk_scalar value, const char *text) {
    if (value.text) {
        lua_pushstring(L, text);
    } else if (value.kind == RTK_KIND_BOOL) {
        lua_pushboolean(L, value.bits != 0);
    } else if (value.kind == RTK_KIND_FLOAT || value.kind == RTK_KIND_DOUBLE) {
        lua_pushnumber(L, value.real);
    } else {
        lua_pushinteger(L, (lua_Integer)value.bits);
    }
}

static void push_adapter_fields(lua_State *L, const rtk_world *world) {
    script_context *context = context_of(L);
    size_t size;
    free(context->adapter_fields);
    FILE *out = must_have(open_memstream(&context->adapter_fields, &size));
    adapter_each_field(world, write_field, out);
    fclose(out);
    lua_newtable(L);
    for (const char *at = context->adapter_fields; at < context->adapter_fields + size;) {
        rtk_scalar value;
        memcpy(&value, at, sizeof value);
        const char *path = at + sizeof value, *text = path + strlen(path) + 1;
        push_scalar(L, value, text);
        lua_setfield(L, -2, path);
        at = text + strlen(text) + 1;
    }
}

// Lists what each player controls. A client's world has this only for its own player.
static void set_seats(lua_State *L, const rtk_world *world) {
    const rtk_game *game = rtk_world_game(world);
    const rtk_type_info *info = rtk_game_find_type(game, RTK_TYPE(rtk_self)->name);
    const rtk_self *own = info ? rtk_world_get(world, (rtk_entity){0}, info->type) : NULL;
    lua_newtable(L);
    for (uint32_t player = 1; info && player <= rtk_game_get_info(game)->max_players; player++) {
        rtk_self seat = own && own->player.number == player
                            ? *own
                            : rtk_world_seat(world, (rtk_player){player});
        if (seat.player.number && rtk_world_players(world) >> (player - 1) & 1) {
            lua_pushlstring(L, (const char *)&seat, sizeof seat);
            lua_rawseti(L, -2, player);
        }
    }
    lua_setfield(L, -2, "seats");
}

static void set_identities(lua_State *L, const rtk_world *world) {
    const rtk_player_info *known;
    lua_newtable(L);
    for (uint32_t i = 0; (known = rtk_world_known_player(world, i)); i++) {
        lua_createtable(L, 0, 6);
        set_integer(L, "identity", (lua_Integer)known->identity);
        set_integer(L, "player", known->player.number);
        set_boolean(L, "present", known->present);
        set_integer(L, "joins", known->joins);
        set_integer(L, "tick", known->tick);
        lua_pushlstring(L, known->profile, known->profile_size);
        lua_setfield(L, -2, "profile");
        make_record(L, "player");
        append(L);
    }
    lua_setfield(L, -2, "identities");
}

static const rtk_world *world_at(lua_State *L, int machine_index, int which_index) {
    static const char *const names[] = {"server",    "confirmed", "predicted",
                                        "presented", "local",     NULL};
    int which = RTK_WORLD_SERVER + luaL_checkoption(L, which_index, NULL, names);
    return rtk_machine_world(runtime_at(L, machine_index), (rtk_which_world)which);
}

// snapshot(node, which) returns nil or { tick, hash, players, slots, ids, values }. A singleton's
// values are its bytes, and a component's are a column. An adapter's world also has `fields`, by
// path.
static int native_snapshot(lua_State *L) {
    const world_source from = {runtime_at(L, 1), world_at(L, 1, 2),
                               strcmp(lua_tostring(L, 2), "local") == 0};
    if (!from.world) {
        return 0;
    }
    lua_newtable(L);
    if (!from.local) {
        set_integer(L, "tick", rtk_world_tick(from.world));
        set_integer(L, "hash", (lua_Integer)rtk_world_hash(from.world));
        set_integer(L, "players", (lua_Integer)rtk_world_players(from.world));
        set_seats(L, from.world);
        set_identities(L, from.world);
    }
    if (!from.local && rtk_game_get_info(machine_at(L, 1)->game)->adapter) {
        push_adapter_fields(L, from.world);
        lua_setfield(L, -2, "fields");
    }
    set_entities(L, &from);
    push_values(L, &from, machine_at(L, 1)->game);
    lua_setfield(L, -2, "values");
    return 1;
}

// snapshot_key(node, which) returns a cache key, which changes whenever that snapshot would.
static int native_snapshot_key(lua_State *L) {
    const rtk_world *world = world_at(L, 1, 2);
    bool in_match = world && strcmp(lua_tostring(L, 2), "local") != 0;
    lua_pushfstring(L, " %I %I %I", (lua_Integer)machine_at(L, 1)->frames,
                    in_match ? (lua_Integer)rtk_world_tick(world) : -1,
                    in_match ? (lua_Integer)rtk_world_hash(world) : 0);
    return 1;
}

// tick(node, which) returns that world's tick, or nil.
static int native_tick(lua_State *L) {
    const rtk_world *world = world_at(L, 1, 2);
    if (!world) {
        return 0;
    }
    lua_pushinteger(L, rtk_world_tick(world));
    return 1;
}

const luaL_Reg native_worlds_functions[] = {
    {"snapshot", native_snapshot},
    {"snapshot_key", native_snapshot_key},
    {"tick", native_tick},
    {NULL, NULL},
};
