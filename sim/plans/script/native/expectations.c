// Native functions behind expectations, requirements and the check for disconnected clients.
#include "checks/reach.h"
#include "script/native/native.h"

#include <stdio.h>
#include <string.h>

// fail(message, detail, subject) ends the run with a finding. The subject is the script's own
// description of what failed. It gives different ids to different failures of one statement.
static int native_fail(lua_State *L) {
    script_context *context = context_of(L);
    context->failure.message = must_copy(luaL_checkstring(L, 1));
    context->failure.detail = must_copy(lua_tostring(L, 2));
    context->failure.subject = must_copy(lua_tostring(L, 3));
    interpreter_stop(L);
}

// ---- Reached states and expected findings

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

// check_state(state) raises an error for an unknown state. A game doesn't declare the states that
// it can reach, but their names appear in its binary. That distinguishes a misspelt state from one
// that hasn't been reached yet.
static int native_check_state(lua_State *L) {
    const script_context *context = context_of(L);
    const char *state = luaL_checkstring(L, 1), *name = NULL;
    if (reach_is_built_in(&(outcome){0}, state)) {
        return 0;
    }
    lua_newtable(L);
    for (size_t i = 0; (name = cluster_state_name(context->sim, i)); i++) {
        if (strcmp(name, state) == 0) {
            return 0;
        }
        lua_pushstring(L, name);
        append(L);
    }
    for (size_t i = 0; *state && (name = sandbox_image_file(context->image, i)); i++) {
        if (file_has_string(name, state)) {
            return 0;
        }
    }
    refuse_unknown(L, "state", state, -1);
}

// reached(state) returns how often.
static int native_reached(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)cluster_reached(context_of(L)->sim, luaL_checkstring(L, 1)));
    return 1;
}

// require_state(state) records it in the plan.
static int native_require_state(lua_State *L) {
    cluster_require(context_of(L)->sim, luaL_checkstring(L, 1));
    return 0;
}

// expect_finding(kind, check, machine)
static int native_expect_finding(lua_State *L) {
    expected_finding expected = {.check = lua_tostring(L, 2), .machine = lua_tostring(L, 3)};
    while (expected.kind + 1 < FINDING_KIND_COUNT &&
           strcmp(finding_kind_name(expected.kind), luaL_checkstring(L, 1)) != 0) {
        expected.kind++;
    }
    cluster_expect(context_of(L)->sim, &expected);
    return 0;
}

// ---- What the script has observed

// note_state_read(node)
static int native_note_state_read(lua_State *L) {
    membership_note_state_read(&context_of(L)->monitor.members, machine_at(L, 1)->node);
    return 0;
}

// note_roster_read()
static int native_note_roster_read(lua_State *L) {
    membership_note_roster_read(&context_of(L)->monitor.members, context_of(L)->sim);
    return 0;
}

// note_output_read(node)
static int native_note_output_read(lua_State *L) {
    membership_note_output_read(&context_of(L)->monitor.members, machine_at(L, 1)->node);
    return 0;
}

// allow_disconnect(node)
static int native_allow_disconnect(lua_State *L) {
    membership_allow(&context_of(L)->monitor.members, machine_at(L, 1)->node);
    return 0;
}

static void set_names(lua_State *L, const char *key, const name_list *names) {
    lua_newtable(L);
    for (size_t i = 0; i < names->count; i++) {
        set_boolean(L, names->items[i], true);
    }
    lua_setfield(L, -2, key);
}

// activity() returns { systems, commands, clients }, each a set of names.
static int native_activity(lua_State *L) {
    const script_activity *activity = &context_of(L)->monitor.activity;
    lua_newtable(L);
    set_names(L, "systems", &activity->systems);
    set_names(L, "commands", &activity->commands);
    set_names(L, "clients", &activity->clients);
    return 1;
}

const luaL_Reg native_expectations_functions[] = {
    {"fail", native_fail},
    {"check_state", native_check_state},
    {"reached", native_reached},
    {"require_state", native_require_state},
    {"expect_finding", native_expect_finding},
    {"note_state_read", native_note_state_read},
    {"note_roster_read", native_note_roster_read},
    {"note_output_read", native_note_output_read},
    {"allow_disconnect", native_allow_disconnect},
    {"activity", native_activity},
    {NULL, NULL},
};
