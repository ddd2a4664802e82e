// Loads a scenario file, sets up the cluster for one of its scenarios, and reports how that ended.
#include "script/script.h"

#include "savediff/save_recorder.h"
#include "script/native.h"
#include "script/watchdog.h"

#include <string.h>

static const interpreter_limits limits = {
    .memory_bytes = (size_t)512 << 20,
    .instructions = 100000000,
    .processor_ms = 10000,
};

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
    script_host *host = host_of(L);
    scenario_info *scenario = ARRAY_PUSH(host->scenarios);
    scenario->name = must_copy(lua_tostring(L, 1));
    scenario->game = must_copy(lua_tostring(L, 2));
    scenario->file = must_copy(host->file);
    scenario->line = line_in_file(L, host->file);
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

// The text stays Lua's, which keeps a scenario's settings for the whole run.
static void merge_settings(lua_State *L, script_host *host, int table) {
    const run_options *given = host->options;
    push_sorted_keys(L, table);
    size_t count = 0;
    host->settings =
        must_allocate(given->setting_count + lua_rawlen(L, -1) + 1, sizeof *host->settings);
    for (; count < given->setting_count; count++) {
        host->settings[count] = given->settings[count];
    }
    for (lua_Integer i = 1; lua_rawgeti(L, -1, i) == LUA_TSTRING; i++) {
        const char *key = lua_tostring(L, -1);
        lua_rawget(L, table);
        if (!has_setting(given, key)) {
            host->settings[count++] = (game_setting){key, lua_tostring(L, -1)};
        }
        lua_pop(L, 1);
    }
    host->merged = *given;
    host->merged.settings = host->settings;
    host->merged.setting_count = count;
}

static void merge_ignored(lua_State *L, script_host *host, int list) {
    const run_options *given = host->options;
    size_t count = given->ignored_count + lua_rawlen(L, list);
    host->ignored = must_allocate(count + 1, sizeof *host->ignored);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, list, (lua_Integer)i - (lua_Integer)given->ignored_count + 1);
        host->ignored[i] = i < given->ignored_count ? given->ignored[i] : lua_tostring(L, -1);
        lua_pop(L, 1);
    }
    host->merged.ignored = host->ignored;
    host->merged.ignored_count = count;
}

// begin(settings, seed, players, ignored, has_requirements) loads the game and makes the cluster.
static int native_begin(lua_State *L) {
    script_host *host = host_of(L);
    bool records_activity = lua_toboolean(L, 5) || host->wants_activity;
    merge_settings(L, host, 1);
    host->merged.seed = (uint64_t)lua_tointeger(L, 2);
    host->merged.players = (uint32_t)lua_tointeger(L, 3);
    merge_ignored(L, host, 4);
    char *error = NULL;
    watchdog_pause();
    char *path = game_resolve_for_run(host->options, host->running->game, host->file, &error);
    host->image = path ? sandbox_image_load(path, &error) : NULL;
    free(path);
    if (host->image) {
        host->sim = cluster_create(host->image, &host->merged, host->result, &error);
    }
    watchdog_resume();
    if (!host->sim) {
        refuse_with(L, error);
    }
    if (cluster_failed(host->sim)) {
        interpreter_stop(L);
    }
    observer_begin(host, records_activity);
    return 0;
}

const luaL_Reg run_functions[] = {
    {"declare", native_declare},
    {"begin", native_begin},
    {NULL, NULL},
};

static int load_scenarios(lua_State *L) {
    modules_open(L);
    modules_push(L, "scenarios");
    lua_getfield(L, -1, "load");
    lua_pushstring(L, host_of(L)->file);
    lua_call(L, 1, 0);
    return 0;
}

static int run_scenario(lua_State *L) {
    const script_host *host = host_of(L);
    modules_push(L, "scenarios");
    lua_getfield(L, -1, "run");
    lua_pushstring(L, host->running->name);
    lua_pushinteger(L, (lua_Integer)host->options->seed);
    lua_pushboolean(L, host->has_final_seed);
    lua_call(L, 3, 0);
    return 0;
}

// What happens outside the script's own lines is put at the scenario's.
static void default_place(const script_host *host, ending *end) {
    if (!end->file) {
        end->file = must_copy(host->file);
        end->line = host->running ? host->running->line : 1;
    }
}

static char *format_error(const script_host *host, ending *end) {
    default_place(host, end);
    return must_format("%s:%d: %s%s%s", end->file, end->line, end->message,
                       end->callers ? "\n" : "", end->callers ? end->callers : "");
}

static bool load(interpreter *lua, const script_host *host, char **error) {
    ending end = interpreter_call(lua, load_scenarios);
    bool loaded = end.kind == ENDING_RETURNED;
    if (!loaded) {
        if (!end.message) {
            end.message = must_copy(host->failure);
        }
        *error = format_error(host, &end);
    }
    ending_clear(&end);
    return loaded;
}

static void destroy_host(script_host *host) {
    observer_clear(host);
    free(host->settings);
    free(host->fields);
    free((void *)host->ignored);
    free(host->failure);
    free(host->failure_detail);
    free(host->failure_subject);
    free(host);
}

static bool is_helper(const char *file) {
    const char *slash = strrchr(file, '/'), *name = slash ? slash + 1 : file;
    size_t length = strlen(name), suffix = strlen(".d.lua");
    return name[0] == '_' || (length > suffix && strcmp(name + length - suffix, ".d.lua") == 0);
}

bool script_list(const char *file, scenario_list *scenarios, char **error) {
    if (is_helper(file)) {
        return true;
    }
    script_host *host = must_allocate(1, sizeof *host);
    host->file = file;
    host->scenarios = scenarios;
    interpreter *lua = interpreter_create(&limits, host);
    bool loaded = load(lua, host, error);
    interpreter_destroy(lua);
    destroy_host(host);
    return loaded;
}

// Joins two texts, of which either may be NULL, on separate lines.
static char *join_lines(const char *first, const char *second) {
    if (!first || !second) {
        return must_copy(first ? first : second);
    }
    bool ends_line = *first && first[strlen(first) - 1] == '\n';
    return must_format("%s%s%s", first, ends_line ? "" : "\n", second);
}

static void add_failure(const script_host *host, const ending *end) {
    // A finding's message is one line.
    char *message = must_copy(host->failure ? host->failure : end->message);
    char *line_end = strchr(message, '\n');
    if (line_end) {
        *line_end = '\0';
    }
    char *rest = join_lines(line_end ? line_end + 1 : NULL, host->failure_detail);
    char *detail = join_lines(rest, end->callers);
    finding found = {.kind = FINDING_EXPECTATION,
                     .message = message,
                     .detail = detail,
                     .code = host->failure ? "expectation-failed" : "script-error",
                     .subject = host->failure ? host->failure_subject : message,
                     .location = end->location};
    const cluster_machine *server = host->sim ? cluster_host(host->sim) : NULL;
    const rtk_world *world =
        server && server->runtime ? rtk_machine_world(server->runtime, RTK_WORLD_SERVER) : NULL;
    if (world) {
        found.has_tick = true;
        found.tick = rtk_world_tick(world);
    }
    outcome_add_finding(host->result, &found);
    free(message);
    free(rest);
    free(detail);
}

// Gives each finding the line at which the script stood, and what the script had printed.
// With no finding, the outcome gets that.
static void annotate_findings(const script_host *host, const ending *end) {
    char *printed = must_format("%s%s", host->printed_more ? "..." : "", host->printed);
    for (size_t i = 0; i < host->result->findings.count; i++) {
        finding *found = &host->result->findings.items[i];
        if (!found->file) {
            found->file = must_copy(end->file);
            found->line = end->line;
        }
        if (*printed) {
            char *output = join_lines(printed, found->output);
            free((char *)found->output);
            found->output = output;
        }
    }
    if (*printed && host->result->findings.count == 0) {
        char *output = join_lines(printed, host->result->output);
        free(host->result->output);
        host->result->output = output;
    }
    free(printed);
}

static bool run(interpreter *lua, const script_host *host, char **error) {
    ending end = interpreter_call(lua, run_scenario);
    bool valid = end.kind != ENDING_BAD_INPUT;
    default_place(host, &end);
    if (!valid) {
        *error = format_error(host, &end);
    } else if (host->failure || end.kind == ENDING_ERROR) {
        add_failure(host, &end);
    }
    cluster_destroy(host->sim);
    sandbox_image_free(host->image);
    annotate_findings(host, &end);
    ending_clear(&end);
    return valid;
}

static bool attempt(void *context, const run_options *options, outcome *result, char **error) {
    const script_request *asked = context;
    const char *file = asked->file, *name = asked->name;
    scenario_list scenarios = {0};
    script_host *host = must_allocate(1, sizeof *host);
    host->file = file;
    host->scenarios = &scenarios;
    host->options = options;
    host->result = result;
    host->has_final_seed = asked->has_final_seed;
    host->wants_activity = asked->activity != NULL;
    interpreter *lua = interpreter_create(&limits, host);
    bool valid = load(lua, host, error);
    for (size_t i = 0; valid && i < scenarios.count; i++) {
        if (strcmp(scenarios.items[i].name, name) == 0) {
            host->running = &scenarios.items[i];
        }
    }
    if (valid && !host->running) {
        *error = must_format("%s:1: there is no scenario \"%s\"", file, name);
        valid = false;
    }
    valid = valid && run(lua, host, error);
    if (asked->activity) {
        script_activity_clear(asked->activity);
        *asked->activity = host->activity;
        host->activity = (script_activity){0};
    }
    interpreter_destroy(lua);
    destroy_host(host);
    scenario_list_clear(&scenarios);
    return valid;
}

bool script_run_request(script_request asked, const run_options *options, outcome *result,
                        char **error) {
    return savediff_run(attempt, &asked, options, result, error);
}
