// Native functions that declare a scenario, and begin and finish its run.
#include "game/game_path.h"
#include "script/native/native.h"
#include "script/watchdog.h"

#include <string.h>

// A scenario that a helper declares belongs to the line of the file that called the helper.
static int line_in_file(lua_State *L, const char *file) {
    lua_Debug frame;
    for (int level = 0; lua_getstack(L, level, &frame); level++) {
        lua_getinfo(L, "Sl", &frame);
        if (frame.source[0] == '@' && strcmp(frame.source + 1, file) == 0) {
            return frame.currentline;
        }
    }
    return 1;
}

// declare(name, game, tags) returns the line.
static int native_declare(lua_State *L) {
    script_context *context = context_of(L);
    scenario_info *scenario = ARRAY_PUSH(context->scenarios);
    scenario->name = must_copy(lua_tostring(L, 1));
    scenario->game = must_copy(lua_tostring(L, 2));
    scenario->file = must_copy(context->file);
    scenario->line = line_in_file(L, context->file);
    for (lua_Integer i = 1; lua_rawgeti(L, 3, i) == LUA_TSTRING; i++) {
        *ARRAY_PUSH(&scenario->tags) = must_copy(lua_tostring(L, -1));
        lua_pop(L, 1);
    }
    lua_pushinteger(L, scenario->line);
    return 1;
}

static bool has_setting(const run_options *options, const char *key) {
    for (size_t i = 0; i < options->setting_count; i++) {
        if (strcmp(options->settings[i].key, key) == 0) {
            return true;
        }
    }
    return false;
}

// This borrows the text from Lua, which keeps a scenario's settings alive for the whole run.
static void merge_settings(lua_State *L, script_context *context, int table) {
    const run_options *given = context->options;
    push_sorted_keys(L, table);
    size_t count = 0;
    context->settings =
        must_allocate(given->setting_count + lua_rawlen(L, -1) + 1, sizeof *context->settings);
    for (; count < given->setting_count; count++) {
        context->settings[count] = given->settings[count];
    }
    for (lua_Integer i = 1; lua_rawgeti(L, -1, i) == LUA_TSTRING; i++) {
        const char *key = lua_tostring(L, -1);
        lua_rawget(L, table);
        if (!has_setting(given, key)) {
            context->settings[count++] = (game_setting){key, lua_tostring(L, -1)};
        }
        lua_pop(L, 1);
    }
    context->merged = *given;
    context->merged.settings = context->settings;
    context->merged.setting_count = count;
}

static void merge_ignored(lua_State *L, script_context *context, int list) {
    const run_options *given = context->options;
    size_t count = given->ignored_count + lua_rawlen(L, list);
    context->ignored = must_allocate(count + 1, sizeof *context->ignored);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, list, (lua_Integer)i - (lua_Integer)given->ignored_count + 1);
        context->ignored[i] = i < given->ignored_count ? given->ignored[i] : lua_tostring(L, -1);
        lua_pop(L, 1);
    }
    context->merged.ignored = context->ignored;
    context->merged.ignored_count = count;
}

// begin(settings, seed, players, ignored, has_requirements) loads the game and makes the cluster.
static int native_begin(lua_State *L) {
    script_context *context = context_of(L);
    bool records_activity = lua_toboolean(L, 5) || context->wants_activity;
    merge_settings(L, context, 1);
    context->merged.seed = (uint64_t)lua_tointeger(L, 2);
    context->merged.players = (uint32_t)lua_tointeger(L, 3);
    merge_ignored(L, context, 4);
    char *error = NULL;
    watchdog_pause();
    char *path =
        game_resolve_for_run(context->options, context->running->game, context->file, &error);
    context->image = path ? sandbox_image_load(path, &error) : NULL;
    free(path);
    if (context->image) {
        context->sim = cluster_create(context->image, &context->merged, context->result, &error);
    }
    watchdog_resume();
    if (!context->sim) {
        refuse_with(L, error);
    }
    if (cluster_failed(context->sim)) {
        interpreter_stop(L);
    }
    monitor_begin(&context->monitor, context->sim, records_activity);
    return 0;
}

// finish() ends the run, and returns the expected findings that occurred.
static int native_finish(lua_State *L) {
    enter_cluster(L);
    monitor_finish_run(&context_of(L)->monitor, context_of(L)->result);
    leave_cluster(L);
    const finding *found = NULL;
    lua_newtable(L);
    for (size_t i = 0; (found = cluster_expected_finding(context_of(L)->sim, i)); i++) {
        lua_newtable(L);
        set_text(L, "kind", finding_kind_name(found->kind));
        set_text(L, "check", found->check);
        set_text(L, "machine", found->machine);
        set_text(L, "field", found->field);
        set_text(L, "message", found->message);
        append(L);
    }
    return 1;
}

const luaL_Reg native_scenarios_functions[] = {
    {"declare", native_declare},
    {"begin", native_begin},
    {"finish", native_finish},
    {NULL, NULL},
};
