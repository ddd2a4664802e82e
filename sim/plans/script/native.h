// What the C functions behind the Lua API share. The API itself is the Lua code in lua/, which
// checks what scripts pass and reaches these functions as the module "native".
#ifndef RETICK_SCRIPT_NATIVE_H
#define RETICK_SCRIPT_NATIVE_H

#include "script/attendance.h"
#include "script/interpreter.h"
#include "script/script.h"

enum {
    PRINTED_BYTES = 16384
};

// An entity's id that stands in a script's source, and so didn't come from this run.
typedef struct literal_id {
    rtk_entity entity;
    bool used, existed;
} literal_id;

// The interpreter's host: one file being listed, or one run.
typedef struct script_host {
    const char *file;
    scenario_list *scenarios;     // those that the file has declared so far are at its end
    const scenario_info *running; // NULL while the file is loaded
    const run_options *options;
    outcome *result;
    sandbox_image *image;
    cluster *sim;
    run_options merged; // with the scenario's settings
    game_setting *settings;
    const char **ignored;
    char *fields; // of the latest snapshot of an adapter's world
    uint64_t refilled_us;
    char *failure, *failure_detail, *failure_subject; // of an expectation
    char printed[PRINTED_BYTES + 1];                  // the latest output of print
    bool printed_more;
    bool has_final_seed, wants_activity;
    attendance attending;
    ARRAY_OF(literal_id) literal_ids;
    script_activity activity;
} script_host;

static inline script_host *host_of(lua_State *L) {
    return interpreter_host(L);
}

// The machine whose node number is at `index`.
const cluster_machine *machine_at(lua_State *L, int index);

extern const luaL_Reg support_functions[], action_functions[], reading_functions[],
    schema_functions[], run_functions[], observer_functions[];

// observer.c follows the run. It is given each file that is loaded, and each id that is sent.
void observer_find_literal_ids(script_host *host, const char *source);
void observer_note_id_used(script_host *host, rtk_entity entity);
void observer_begin(script_host *host, bool records_activity);
// For after an action; it sees steps by itself. The context is the host.
void observer_update(void *context);
// Winds the run down, and adds a finding if it left something untested.
void observer_finish_run(script_host *host);
void observer_clear(script_host *host);

// Defines the `require` that our own Lua code uses, and the module "native".
void modules_open(lua_State *L);
// Pushes one of our own modules.
void modules_push(lua_State *L, const char *name);

// Pushes a list of the keys of the table at `index`: booleans, numbers and then text, each rising.
// Any other key has no order that repeats from run to run, and is refused.
void push_sorted_keys(lua_State *L, int index);
// Makes the table on top a record, in which reading a name that it lacks is refused.
void make_record(lua_State *L, const char *type_name);

// Each sets a field of the table on top.
void set_integer(lua_State *L, const char *name, lua_Integer value);
void set_number(lua_State *L, const char *name, lua_Number value);
void set_boolean(lua_State *L, const char *name, bool value);
void set_text(lua_State *L, const char *name, const char *text); // false for NULL
// Moves the top value to the end of the list below it.
void append(lua_State *L);

#endif
