// Native functions that convert tables to actions and apply them to the cluster.
#include "base/files.h"
#include "game/game_path.h"
#include "script/native/native.h"
#include "script/watchdog.h"

#include <stdlib.h>
#include <string.h>

// An action arrives as a table whose fields the Lua code has checked. A missing field is zero.
static lua_Integer integer_field(lua_State *L, const char *name) {
    lua_getfield(L, 1, name);
    lua_Integer value = lua_tointeger(L, -1);
    lua_pop(L, 1);
    return value;
}

static float float_field(lua_State *L, const char *name) {
    lua_getfield(L, 1, name);
    float value = (float)lua_tonumber(L, -1);
    lua_pop(L, 1);
    return value;
}

static bool has_field(lua_State *L, const char *name) {
    lua_getfield(L, 1, name);
    bool value = lua_toboolean(L, -1);
    lua_pop(L, 1);
    return value;
}

// The table keeps the text alive.
static const char *text_field(lua_State *L, const char *name, size_t *size) {
    lua_getfield(L, 1, name);
    const char *value = lua_tolstring(L, -1, size);
    lua_pop(L, 1);
    return value;
}

static action_kind kind_field(lua_State *L) {
    const char *name = text_field(L, "kind", NULL);
    for (action_kind kind = 0; name && kind < ACTION_KIND_COUNT; kind++) {
        if (strcmp(action_kind_name(kind), name) == 0) {
            return kind;
        }
    }
    refuse(L, "no such action");
}

static void parse_link(lua_State *L, const char *text, rtk_netsim_link *link) {
    rtk_netsim_error error;
    link->struct_size = sizeof *link;
    if (!rtk_netsim_parse_link(text, link, &error)) {
        refuse(L, "in the link settings \"%s\": %s", text, error.message);
    }
}

static action_pace pace_fields(lua_State *L) {
    return (action_pace){(uint32_t)integer_field(L, "frame_rate"), has_field(L, "steady")};
}

static rtk_self seat_fields(lua_State *L) {
    rtk_self seat = {.roles = (uint32_t)integer_field(L, "roles"),
                     .player = {(uint32_t)integer_field(L, "player")}};
    const char *id = text_field(L, "entity", NULL);
    if (id && !parse_entity_id(id, &seat.entity)) {
        refuse(L, "\"%s\" isn't the id of a match entity", id);
    }
    literal_ids_note_use(&context_of(L)->monitor.ids, seat.entity);
    return seat;
}

static void read_details(lua_State *L, action *step) {
    switch (step->kind) {
    case ACTION_START:
        step->start.headless = has_field(L, "headless");
        step->start.pace = pace_fields(L);
        step->start.has_drift = has_field(L, "drift_ppm");
        step->start.drift_ppm = (int32_t)integer_field(L, "drift_ppm");
        step->start.has_clock = has_field(L, "clock_us");
        step->start.clock_us = (uint64_t)integer_field(L, "clock_us");
        step->start.same_draws = has_field(L, "same_draws");
        break;
    case ACTION_HOST:
        step->host.first_tick = (uint32_t)integer_field(L, "first_tick");
        step->host.timeout_us = (uint64_t)integer_field(L, "timeout_us");
        step->host.secret_seed = (uint64_t)integer_field(L, "secret_seed");
        step->host.first_command = (uint16_t)integer_field(L, "first_command");
        step->host.return_timeout_us = (uint64_t)integer_field(L, "return_timeout_us");
        break;
    case ACTION_JOIN:
        step->join.spectator = has_field(L, "spectator");
        step->join.rejoin = has_field(L, "rejoin");
        step->join.sync_test_ticks = (uint32_t)integer_field(L, "sync_test_ticks");
        step->join.window_ticks = (uint32_t)integer_field(L, "window_ticks");
        step->join.timeout_us = (uint64_t)integer_field(L, "timeout_us");
        break;
    case ACTION_KEY:
        step->key.code = (uint32_t)integer_field(L, "code");
        step->key.down = has_field(L, "down");
        break;
    case ACTION_AXIS:
        step->axis.index = (uint32_t)integer_field(L, "index");
        step->axis.value = float_field(L, "value");
        break;
    case ACTION_POINTER: step->pointer = rtk_v2(float_field(L, "x"), float_field(L, "y")); break;
    case ACTION_RESIZE: step->screen_size = rtk_v2(float_field(L, "x"), float_field(L, "y")); break;
    case ACTION_HOVER:
    case ACTION_CLICK:
    case ACTION_DRAG:
        step->widget.nth = (uint32_t)integer_field(L, "nth");
        step->widget.value = float_field(L, "value");
        break;
    case ACTION_LINK: parse_link(L, text_field(L, "link", NULL), &step->link); break;
    case ACTION_DROP:
        step->drop.skip = (uint32_t)integer_field(L, "skip");
        step->drop.count = (uint32_t)integer_field(L, "count");
        break;
    case ACTION_STALL:
        step->stall.duration_us = (uint64_t)integer_field(L, "duration_us");
        step->stall.frames_only = has_field(L, "frames_only");
        break;
    case ACTION_ROLL_BACK:
        step->roll_back.ticks = (uint32_t)integer_field(L, "ticks");
        step->roll_back.player = (uint32_t)integer_field(L, "player");
        break;
    case ACTION_INPUT_DELAY:
        step->delay.ticks = (uint32_t)integer_field(L, "ticks");
        step->delay.max_ticks = (uint32_t)integer_field(L, "max_ticks");
        step->delay.max_prediction_ticks = (int32_t)integer_field(L, "max_prediction_ticks");
        break;
    case ACTION_PAUSE:
        step->pause.timeout_us = (uint64_t)integer_field(L, "timeout_us");
        step->pause.until_join = has_field(L, "until_join");
        step->pause.players_may_resume = has_field(L, "players_may_resume");
        break;
    case ACTION_GIVE_CONTROL:
    case ACTION_SET_SPECTATOR_ROLES:
    case ACTION_SET_ROLES: step->seat = seat_fields(L); break;
    case ACTION_HOLD_JOINS: step->holds_joins = has_field(L, "holds"); break;
    case ACTION_ANSWER_JOIN:
        step->answer.approved = has_field(L, "approved");
        step->answer.roles = (uint32_t)integer_field(L, "roles");
        break;
    case ACTION_FRAME_RATE: step->pace = pace_fields(L); break;
    case ACTION_DRIFT: step->drift_ppm = (int32_t)integer_field(L, "drift_ppm"); break;
    default: break;
    }
}

// apply(action) returns its machine's node.
static int native_apply(lua_State *L) {
    action step = {0};
    step.kind = kind_field(L);
    step.machine = text_field(L, "machine", NULL);
    step.peer = text_field(L, "peer", NULL);
    step.ways = !has_field(L, "incoming") && has_field(L, "outgoing")   ? ACTION_OUTGOING
                : !has_field(L, "outgoing") && has_field(L, "incoming") ? ACTION_INCOMING
                                                                        : ACTION_BOTH_WAYS;
    step.text = text_field(L, "text", NULL);
    step.data = text_field(L, "data", &step.data_size);
    if (step.data_size == 0) {
        step.data = NULL;
    }
    read_details(L, &step);

    char *error = NULL;
    if (!cluster_apply(enter_cluster(L), &step, &error)) {
        watchdog_resume();
        refuse_with(L, error);
    }
    monitor_update(&context_of(L)->monitor);
    leave_cluster(L);
    lua_pushinteger(L, cluster_find(context_of(L)->sim, step.machine, NULL)->node);
    return 1;
}

// check_link(text)
static int native_check_link(lua_State *L) {
    parse_link(L, luaL_checkstring(L, 1), &(rtk_netsim_link){0});
    return 0;
}

// find_game(name) returns the path of its shared object.
static int native_find_game(lua_State *L) {
    char *error = NULL;
    char *path = game_resolve(luaL_checkstring(L, 1), context_of(L)->file, &error);
    if (!path) {
        refuse_with(L, error);
    }
    lua_pushstring(L, path);
    free(path);
    return 1;
}

// read_saved_match(path) returns its whole path, and its bytes.
static int native_read_saved_match(lua_State *L) {
    const char *given = luaL_checkstring(L, 1);
    char *path = given[0] == '/' ? must_copy(given) : path_beside(context_of(L)->file, given);
    rtk_bytes bytes = {0};
    char *error = read_whole_file(path, &bytes);
    char *whole_path = error ? NULL : realpath(path, NULL);
    if (!error) {
        lua_pushstring(L, whole_path ? whole_path : path);
        lua_pushlstring(L, (const char *)bytes.data, bytes.size);
        error = bytes.size ? NULL : must_format("the saved match %s is empty", path);
    }
    free((void *)bytes.data);
    free(whole_path);
    free(path);
    if (error) {
        refuse_with(L, error);
    }
    return 2;
}

const luaL_Reg native_actions_functions[] = {
    {"apply", native_apply},
    {"check_link", native_check_link},
    {"find_game", native_find_game},
    {"read_saved_match", native_read_saved_match},
    {NULL, NULL},
};
