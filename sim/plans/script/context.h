// Holds the state that the Lua API's C functions share while a file is listed or a scenario runs.
#ifndef RETICK_SCRIPT_CONTEXT_H
#define RETICK_SCRIPT_CONTEXT_H

#include "script/interpreter.h"
#include "script/monitor.h"

enum {
    PRINTED_BYTES = 16384
};

typedef struct failed_expectation {
    char *message; // NULL if no expectation has failed
    char *detail, *subject;
} failed_expectation;

typedef struct script_context {
    const char *file;
    scenario_list *scenarios;     // the file's declarations are appended to this
    const scenario_info *running; // NULL while the file is being loaded
    const run_options *options;
    bool has_final_seed, wants_activity;
    outcome *result;

    // The options merged with the scenario's own, and the arrays that they point to.
    run_options merged;
    game_setting *settings;
    const char **ignored;

    sandbox_image *image;
    cluster *sim;
    run_monitor monitor;
    uint64_t limits_reset_us;
    char *adapter_fields; // a buffer for snapshots, kept here so that a Lua error can't leak it

    failed_expectation failure;
    char printed[PRINTED_BYTES + 1]; // the end of what the script has printed
    bool printed_more;
} script_context;

// Frees the context and its buffers, but not its cluster or image.
void context_destroy(script_context *context);

static inline script_context *context_of(lua_State *L) {
    return interpreter_context(L);
}

const rtk_game *game_of(lua_State *L);
// Returns the machine whose node number is the argument at `index`.
const cluster_machine *machine_at(lua_State *L, int index);
// Returns that machine's runtime, or raises an error if the machine isn't running.
rtk_machine *runtime_at(lua_State *L, int index);

// Put these around anything that runs the game's code, whose time doesn't count against the
// script's limits. The second stops the script if the run has failed.
cluster *enter_cluster(lua_State *L);
void leave_cluster(lua_State *L);

#endif
