// Loads a scenario file, runs one of its scenarios, and turns the result into findings or an error.
#include "script/script.h"

#include "savediff/savediff.h"
#include "script/modules.h"
#include "script/native/native.h"

#include <string.h>

static const interpreter_limits limits = {
    .memory_bytes = (size_t)512 << 20,
    .instructions = 100000000,
    .processor_ms = 10000,
};

static const luaL_Reg *const natives[] = {
    native_actions_functions,  native_expectations_functions, native_journal_functions,
    native_language_functions, native_machines_functions,     native_scenarios_functions,
    native_schema_functions,   native_screen_functions,       native_source_files_functions,
    native_time_functions,     native_worlds_functions,       NULL,
};

static int load_scenarios(lua_State *L) {
    modules_open(L, natives);
    modules_push(L, "scenarios");
    lua_getfield(L, -1, "load");
    lua_pushstring(L, context_of(L)->file);
    lua_call(L, 1, 0);
    return 0;
}

static int run_scenario(lua_State *L) {
    const script_context *context = context_of(L);
    modules_push(L, "scenarios");
    lua_getfield(L, -1, "run");
    lua_pushstring(L, context->running->name);
    lua_pushinteger(L, (lua_Integer)context->options->seed);
    lua_pushboolean(L, context->has_final_seed);
    lua_call(L, 3, 0);
    return 0;
}

// Anything that happens while no line of the script is running is reported at the scenario's line.
static void default_position(const script_context *context, call_result *call) {
    if (!call->file) {
        call->file = must_copy(context->file);
        call->line = context->running ? context->running->line : 1;
    }
}

static char *format_error(const script_context *context, call_result *call) {
    default_position(context, call);
    return must_format("%s:%d: %s%s%s", call->file, call->line, call->message,
                       call->callers ? "\n" : "", call->callers ? call->callers : "");
}

static bool load(interpreter *lua, const script_context *context, char **error) {
    call_result call = interpreter_call(lua, load_scenarios);
    bool loaded = call.kind == CALL_RETURNED;
    if (!loaded) {
        if (!call.message) {
            call.message = must_copy(context->failure.message);
        }
        *error = format_error(context, &call);
    }
    call_result_clear(&call);
    return loaded;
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
    script_context *context = must_allocate(1, sizeof *context);
    context->file = file;
    context->scenarios = scenarios;
    interpreter *lua = interpreter_create(&limits, context);
    bool loaded = load(lua, context, error);
    interpreter_destroy(lua);
    context_destroy(context);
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

static void add_failure(const script_context *context, const call_result *call) {
    // A finding's message is one line.
    char *message = must_copy(context->failure.message ? context->failure.message : call->message);
    char *line_end = strchr(message, '\n');
    if (line_end) {
        *line_end = '\0';
    }
    char *rest = join_lines(line_end ? line_end + 1 : NULL, context->failure.detail);
    char *detail = join_lines(rest, call->callers);
    finding found = {.kind = FINDING_EXPECTATION,
                     .message = message,
                     .detail = detail,
                     .code = context->failure.message ? "expectation-failed" : "script-error",
                     .subject = context->failure.message ? context->failure.subject : message,
                     .location = call->location};
    const cluster_machine *server = context->sim ? cluster_host(context->sim) : NULL;
    const rtk_world *world =
        server && server->runtime ? rtk_machine_world(server->runtime, RTK_WORLD_SERVER) : NULL;
    if (world) {
        found.has_tick = true;
        found.tick = rtk_world_tick(world);
    }
    outcome_add_finding(context->result, &found);
    free(message);
    free(rest);
    free(detail);
}

// Adds the script's current line and its printed output to each finding. If there are no findings,
// the output goes to the outcome.
static void annotate_findings(const script_context *context, const call_result *call) {
    char *printed = must_format("%s%s", context->printed_more ? "..." : "", context->printed);
    for (size_t i = 0; i < context->result->findings.count; i++) {
        finding *found = &context->result->findings.items[i];
        if (!found->file) {
            found->file = must_copy(call->file);
            found->line = call->line;
        }
        if (*printed) {
            char *output = join_lines(printed, found->output);
            free((char *)found->output);
            found->output = output;
        }
    }
    if (*printed && context->result->findings.count == 0) {
        char *output = join_lines(printed, context->result->output);
        free(context->result->output);
        context->result->output = output;
    }
    free(printed);
}

static bool run(interpreter *lua, const script_context *context, char **error) {
    call_result call = interpreter_call(lua, run_scenario);
    bool valid = call.kind != CALL_BAD_INPUT;
    default_position(context, &call);
    if (!valid) {
        *error = format_error(context, &call);
    } else if (context->failure.message || call.kind == CALL_ERROR) {
        add_failure(context, &call);
    }
    cluster_destroy(context->sim);
    annotate_findings(context, &call);
    call_result_clear(&call);
    return valid;
}

typedef struct script_attempts {
    script_request request;
    sandbox_image *image; // of the latest attempt
} script_attempts;

static bool attempt(void *argument, const run_options *options, outcome *result, char **error) {
    script_attempts *attempts = argument;
    const script_request *request = &attempts->request;
    sandbox_image_free(attempts->image);
    const char *file = request->file, *name = request->name;
    scenario_list scenarios = {0};
    script_context *context = must_allocate(1, sizeof *context);
    context->file = file;
    context->scenarios = &scenarios;
    context->options = options;
    context->result = result;
    context->has_final_seed = request->has_final_seed;
    context->wants_activity = request->activity != NULL;
    interpreter *lua = interpreter_create(&limits, context);
    bool valid = load(lua, context, error);
    for (size_t i = 0; valid && i < scenarios.count; i++) {
        if (strcmp(scenarios.items[i].name, name) == 0) {
            context->running = &scenarios.items[i];
        }
    }
    if (valid && !context->running) {
        *error = must_format("%s:1: there is no scenario \"%s\"", file, name);
        valid = false;
    }
    valid = valid && run(lua, context, error);
    if (request->activity) {
        script_activity_clear(request->activity);
        *request->activity = context->monitor.activity;
        context->monitor.activity = (script_activity){0};
    }
    attempts->image = context->image;
    interpreter_destroy(lua);
    context_destroy(context);
    scenario_list_clear(&scenarios);
    return valid;
}

bool script_run_request(script_request request, const run_options *options, outcome *result,
                        char **error) {
    script_attempts attempts = {request, NULL};
    bool is_valid = savediff_run(attempt, &attempts, options, result, error);
    sandbox_image_free(attempts.image);
    return is_valid;
}
