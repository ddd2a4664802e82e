// The native functions that copy out what a machine holds. Nothing in Lua points into a machine.
#include "game/adapter.h"
#include "script/values.h"

#include "base/digest.h"
#include "values/players.h"

#include <stdlib.h>
#include <string.h>

const cluster_machine *machine_at(lua_State *L, int index) {
    size_t node = (size_t)luaL_checkinteger(L, index);
    const cluster_machine *machine = cluster_machine_at(host_of(L)->sim, node);
    luaL_argcheck(L, machine, index, "no such machine");
    return machine;
}

static rtk_machine *runtime_at(lua_State *L, int index) {
    const cluster_machine *machine = machine_at(L, index);
    if (!machine->runtime) {
        refuse(L, "\"%s\" isn't running, so there is nothing to read", machine->name);
    }
    return machine->runtime;
}

// ---- Worlds

typedef struct source {
    const rtk_machine *runtime;
    const rtk_world *world;
    bool local;
} source;

static const void *find_value(const source *from, rtk_entity entity, const rtk_type *type) {
    if (type->role != RTK_ROLE_LOCAL_FIELDS) {
        return rtk_world_get(from->world, entity, type);
    }
    return from->local ? NULL : rtk_machine_local_fields(from->runtime, entity, type);
}

// Pushes the bytes of each entity's value, by slot.
static void push_column(lua_State *L, const source *from, const rtk_type *type) {
    // Local fields can outlast their component, so every entity is asked for them.
    const rtk_type *with = type->role == RTK_ROLE_COMPONENT ? type : NULL;
    lua_newtable(L);
    for (rtk_entity entity = {0}; rtk_world_next(from->world, with, &entity);) {
        const void *value = find_value(from, entity, type);
        if (value) {
            lua_pushlstring(L, value, type->size);
            lua_rawseti(L, -2, entity.slot);
        }
    }
}

static void push_values(lua_State *L, const source *from, const rtk_game *game) {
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
            lua_pushlstring(L, single, type->size);
        } else {
            push_column(L, from, type);
        }
        lua_setfield(L, -2, type->name);
    }
}

static void set_entities(lua_State *L, const source *from) {
    lua_newtable(L);
    lua_newtable(L);
    for (rtk_entity entity = {0}; rtk_world_next(from->world, NULL, &entity);) {
        push_entity_id(L, entity, from->local);
        lua_rawseti(L, -3, entity.slot);
        lua_pushinteger(L, entity.slot);
        append(L);
    }
    lua_setfield(L, -3, "slots");
    lua_setfield(L, -2, "ids");
}

// Lua's errors would skip the runtime's clean-up, so the fields are gathered first. Each is a
// scalar, its path, and its text.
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

static void push_fields(lua_State *L, const rtk_world *world) {
    script_host *host = host_of(L);
    size_t size;
    free(host->fields);
    FILE *out = must_have(open_memstream(&host->fields, &size));
    adapter_each_field(world, write_field, out);
    fclose(out);
    lua_newtable(L);
    for (const char *at = host->fields; at < host->fields + size;) {
        rtk_scalar value;
        memcpy(&value, at, sizeof value);
        const char *path = at + sizeof value, *text = path + strlen(path) + 1;
        push_scalar(L, value, text);
        lua_setfield(L, -2, path);
        at = text + strlen(text) + 1;
    }
}

// By player. A client's world has its own player's alone.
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
    const source from = {runtime_at(L, 1), world_at(L, 1, 2),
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
    }
    if (!from.local && rtk_game_get_info(machine_at(L, 1)->game)->adapter) {
        push_fields(L, from.world);
        lua_setfield(L, -2, "fields");
    }
    set_entities(L, &from);
    push_values(L, &from, machine_at(L, 1)->game);
    lua_setfield(L, -2, "values");
    return 1;
}

// stamp(node, which) returns text that changes whenever a tick or a frame changes that snapshot.
static int native_stamp(lua_State *L) {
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

// ---- Counters

#define INFO_NUMBERS(X)                                                                            \
    X(confirmed_tick)                                                                              \
    X(epoch)                                                                                       \
    X(version)                                                                                     \
    X(predicted_tick)                                                                              \
    X(window_ticks)                                                                                \
    X(pending_commands)                                                                            \
    X(round_trip_us)                                                                               \
    X(ticks_run)                                                                                   \
    X(rollbacks)                                                                                   \
    X(ticks_undone)                                                                                \
    X(deepest_rollback)                                                                            \
    X(window_waits)                                                                                \
    X(clock_jumps)                                                                                 \
    X(desyncs)                                                                                     \
    X(worlds_received)                                                                             \
    X(reconnects)                                                                                  \
    X(late_inputs)                                                                                 \
    X(datagrams_sent)                                                                              \
    X(bytes_sent)                                                                                  \
    X(datagrams_received)                                                                          \
    X(datagrams_dropped)

static const char *ending_name(rtk_ending end) {
    switch (end) {
    case RTK_NOT_ENDED: break;
    case RTK_ENDED_LEFT: return "left";
    case RTK_ENDED_CLOSED: return "closed";
    case RTK_ENDED_TIMEOUT: return "timeout";
    case RTK_ENDED_FULL: return "full";
    case RTK_ENDED_OTHER_PROTOCOL: return "other-protocol";
    case RTK_ENDED_OTHER_SCHEMA: return "other-schema";
    case RTK_ENDED_BAD_DATA: return "bad-data";
    case RTK_ENDED_NO_MEMORY: return "no-memory";
    case RTK_ENDED_OTHER_VERSION: return "other-version";
    case RTK_ENDED_LEFT_BEHIND: return "left-behind";
    }
    return NULL;
}

// info(node) returns a record, or nil if the machine isn't running.
static int native_info(lua_State *L) {
    const cluster_machine *machine = machine_at(L, 1);
    if (!machine->runtime) {
        return 0;
    }
    const rtk_machine_info *info = rtk_machine_get_info(machine->runtime);
    lua_createtable(L, 0, 24);
    set_text(L, "state", rtk_state_name(info->state));
    set_text(L, "ending", ending_name(info->ending));
    set_boolean(L, "hosting", info->hosting);
    set_integer(L, "player", info->player.number);
    set_integer(L, "frames", (lua_Integer)machine->frames);
#define X(name) set_integer(L, #name, (lua_Integer)info->name);
    INFO_NUMBERS(X)
#undef X
    make_record(L, "info");
    return 1;
}

// can_send_command(node) returns whether a bot may send a command from that machine now.
static int native_can_send_command(lua_State *L) {
    rtk_machine *runtime = machine_at(L, 1)->runtime;
    lua_pushboolean(L, runtime && player_can_send_command(rtk_machine_get_info(runtime)));
    return 1;
}

// frames(node) returns how many it has run, or nil if it runs none.
static int native_frames(lua_State *L) {
    const cluster_machine *machine = machine_at(L, 1);
    if (!machine->runtime || machine->headless) {
        return 0;
    }
    lua_pushinteger(L, (lua_Integer)machine->frames);
    return 1;
}

// host() returns the node that hosts the server's match now, or nil.
static int native_host(lua_State *L) {
    const cluster_machine *host = cluster_host(host_of(L)->sim);
    if (host) {
        lua_pushinteger(L, host->node);
    }
    return host != NULL;
}

// frame_rate(node)
static int native_frame_rate(lua_State *L) {
    lua_pushinteger(L, machine_at(L, 1)->frame_rate);
    return 1;
}

#define LINK_NUMBERS(X)                                                                            \
    X(sent)                                                                                        \
    X(delivered)                                                                                   \
    X(lost) X(in_flight) X(duplicated) X(corrupted) X(reordered) X(sent_bytes) X(delivered_bytes)

static void add_stats(rtk_netsim_stats *sum, const rtk_netsim_stats *stats) {
#define X(name) sum->name += stats ? stats->name : 0;
    LINK_NUMBERS(X)
#undef X
}

// link_stats(node, outgoing, incoming) returns a record.
static int native_link_stats(lua_State *L) {
    const cluster *sim = host_of(L)->sim;
    const rtk_netsim *net = cluster_network(sim);
    uint32_t node = machine_at(L, 1)->node;
    rtk_netsim_stats sum = {0};
    for (uint32_t peer = 0; cluster_machine_at(sim, peer); peer++) {
        add_stats(&sum, lua_toboolean(L, 2) ? rtk_netsim_get_stats(net, node, peer) : NULL);
        add_stats(&sum, lua_toboolean(L, 3) ? rtk_netsim_get_stats(net, peer, node) : NULL);
    }
    lua_newtable(L);
#define X(name) set_integer(L, #name, (lua_Integer)sum.name);
    LINK_NUMBERS(X)
#undef X
    make_record(L, "stats");
    return 1;
}

// link_digest(node, outgoing, incoming)
static int native_link_digest(lua_State *L) {
    const cluster_machine *machine = machine_at(L, 1);
    uint64_t digest = digest_number(lua_toboolean(L, 2) ? machine->sent_digest : 0,
                                    lua_toboolean(L, 3) ? machine->incoming_digest : 0);
    lua_pushinteger(L, (lua_Integer)digest);
    return 1;
}

// ---- What it drew

static void set_vector(lua_State *L, const char *name, const void *floats, uint32_t count) {
    push_vector(L, floats, count);
    lua_setfield(L, -2, name);
}

// shapes(node, entity_maker) returns a list of records.
static int native_shapes(lua_State *L) {
    static const char *const kinds[] = {"circle", "rect", "line", "text", "mesh"};
    const rtk_machine *runtime = runtime_at(L, 1);
    const rtk_shape *shape = NULL;
    lua_newtable(L);
    for (uint32_t i = 0; (shape = rtk_machine_shape(runtime, i)); i++) {
        lua_createtable(L, 0, 11);
        set_text(L, "kind", kinds[shape->kind - RTK_SHAPE_CIRCLE]);
        set_text(L, "view", shape->view);
        push_entity(L, shape->entity, false, 2);
        lua_setfield(L, -2, "entity");
        set_boolean(L, "on_screen", shape->on_screen);
        set_integer(L, "color", shape->color);
        set_vector(L, "position", &shape->position, 3);
        set_vector(L, "extent", &shape->extent, 2);
        set_number(L, "size", shape->size);
        set_vector(L, "rotation", &shape->rotation, 4);
        set_text(L, "text", shape->kind == RTK_SHAPE_TEXT ? shape->text : NULL);
        set_integer(L, "triangles", shape->mesh.index_count / 3);
        make_record(L, "shape");
        append(L);
    }
    return 1;
}

// camera(node) returns a record, or nil.
static int native_camera(lua_State *L) {
    const rtk_camera *camera = rtk_machine_camera(runtime_at(L, 1));
    if (!camera || camera->height == 0) {
        return 0;
    }
    lua_newtable(L);
    set_vector(L, "position", &camera->position, 3);
    set_vector(L, "rotation", &camera->rotation, 4);
    set_number(L, "height", camera->height);
    make_record(L, "camera");
    return 1;
}

// ---- What it heard

// journal_span(node) returns the number of the first entry still kept, and of the next to come.
static int native_journal_span(lua_State *L) {
    const journal *log = machine_at(L, 1)->log;
    lua_pushinteger(L, (lua_Integer)journal_first(log));
    lua_pushinteger(L, (lua_Integer)journal_end(log));
    return 2;
}

// journal_entry(node, number, entity_maker) returns a record, or false if no handler made it.
static int native_journal_entry(lua_State *L) {
    static const char *const fates[] = {"heard", "confirmed", "retracted", "unknown"};
    const journal_entry *entry =
        journal_at(machine_at(L, 1)->log, (uint64_t)luaL_checkinteger(L, 2));
    if (!entry || !entry->handler) {
        lua_pushboolean(L, false);
        return 1;
    }
    rtk_entity local = {entry->local_entity.slot, entry->local_entity.generation, 0, 0};
    bool is_local = !rtk_same_entity(local, (rtk_entity){0});
    lua_createtable(L, 0, 8);
    set_text(L, "event",
             entry->kind == JOURNAL_EVENT ? entry->type->name : journal_kind_name(entry->kind));
    push_entity(L, is_local ? local : entry->entity, is_local, 3);
    lua_setfield(L, -2, "entity");
    set_text(L, "handler", entry->handler);
    if (entry->type) {
        push_value(L, entry->type, entry->data, 3);
    } else {
        lua_newtable(L);
    }
    lua_setfield(L, -2, "fields");
    set_text(L, "fate", fates[entry->fate]);
    set_boolean(L, "verified", entry->verified);
    set_integer(L, "tick", entry->tick);
    set_integer(L, "frame", (lua_Integer)entry->frame);
    make_record(L, "entry");
    return 1;
}

static void set_words(lua_State *L, const char *name, const char *text) {
    lua_newtable(L);
    for (size_t size; (size = strcspn(text, " ")) > 0; text += size + (text[size] != '\0')) {
        lua_pushlstring(L, text, size);
        append(L);
    }
    lua_setfield(L, -2, name);
}

// self_block(node, number, entity_maker) returns a record, or nil if that entry is none.
static int native_self_block(lua_State *L) {
    const journal_entry *entry =
        journal_at(machine_at(L, 1)->log, (uint64_t)luaL_checkinteger(L, 2));
    if (!entry || entry->kind != JOURNAL_SELF) {
        return 0;
    }
    lua_newtable(L);
    push_entity(L, entry->entity, false, 3);
    lua_setfield(L, -2, "entity");
    set_words(L, "groups", entry->text);
    set_integer(L, "last_command", (lua_Integer)entry->number);
    set_integer(L, "tick", entry->tick);
    make_record(L, "block");
    return 1;
}

// warning(node, number) does the same.
static int native_warning(lua_State *L) {
    const journal_entry *entry =
        journal_at(machine_at(L, 1)->log, (uint64_t)luaL_checkinteger(L, 2));
    if (!entry || entry->kind != JOURNAL_WARNING) {
        return 0;
    }
    lua_newtable(L);
    set_text(L, "text", entry->text);
    set_integer(L, "player", (lua_Integer)entry->number);
    set_integer(L, "tick", entry->tick);
    make_record(L, "warning");
    return 1;
}

const luaL_Reg reading_functions[] = {
    {"snapshot", native_snapshot},
    {"stamp", native_stamp},
    {"tick", native_tick},
    {"info", native_info},
    {"can_send_command", native_can_send_command},
    {"frames", native_frames},
    {"frame_rate", native_frame_rate},
    {"link_stats", native_link_stats},
    {"link_digest", native_link_digest},
    {"host", native_host},
    {"self_block", native_self_block},
    {"warning", native_warning},
    {"shapes", native_shapes},
    {"camera", native_camera},
    {"journal_span", native_journal_span},
    {"journal_entry", native_journal_entry},
    {NULL, NULL},
};
