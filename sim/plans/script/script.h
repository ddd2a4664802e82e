// Lists and runs the scenarios of a Lua file.
//
// The command line makes each of these calls in a freshly forked worker process, and treats what
// the worker writes to standard output or error as the game's output. A long run must call
// heartbeat() (base/heartbeat.h) as virtual time moves, or it is killed as hung.
#ifndef RETICK_SCRIPT_SCRIPT_H
#define RETICK_SCRIPT_SCRIPT_H

#include "base/memory.h"
#include "model/options.h"
#include "model/outcome.h"

#include <stdbool.h>
#include <stdlib.h>

typedef struct scenario_info {
    char *name; // unique within its file
    char *file; // as given to script_list
    int line;
    char *game; // as written; NULL if the scenario names none
    ARRAY_OF(char *) tags;
} scenario_info;

// All zero is empty. It owns its text.
typedef ARRAY_OF(scenario_info) scenario_list;

// Appends the scenarios of `file` in the order it declares them, without running any or loading a
// game. For bad input, returns false and sets *error to "FILE:LINE: cause", which the caller frees.
bool script_list(const char *file, scenario_list *scenarios, char **error);

typedef ARRAY_OF(char *) name_list;

// What happened in a run, in the terms of the scenario option `requires`. It owns its text.
typedef struct script_activity {
    name_list clients;  // that received the match's state
    name_list commands; // that ran on any machine
    name_list systems;  // that ran on any machine, including handlers and views
} script_activity;

typedef struct script_request {
    const char *file, *name;
    bool has_final_seed; // the seed comes from a recorded run, so the scenario's `seed` isn't added
    script_activity *activity; // NULL, or an empty one to fill in
} script_request;

// Runs the scenario called `name` in `file` and fills in *result, which starts empty and which the
// caller clears in either case. A failed expectation, a crash or a failed check is a finding, and
// returns true. Bad input, such as a misspelt field or link setting or a game that won't load,
// returns false and sets *error as above; the program then exits with status 2.
bool script_run_request(script_request request, const run_options *options, outcome *result,
                        char **error);

static inline bool script_run(const char *file, const char *name, const run_options *options,
                              outcome *result, char **error) {
    return script_run_request((script_request){file, name, false, NULL}, options, result, error);
}

static inline void script_activity_clear(script_activity *activity) {
    name_list *lists[] = {&activity->systems, &activity->commands, &activity->clients};
    for (size_t list = 0; list < sizeof lists / sizeof *lists; list++) {
        for (size_t i = 0; i < lists[list]->count; i++) {
            free(lists[list]->items[i]);
        }
        free(lists[list]->items);
    }
    *activity = (script_activity){0};
}

// Frees what the list holds and leaves it empty.
static inline void scenario_list_clear(scenario_list *scenarios) {
    for (size_t i = 0; i < scenarios->count; i++) {
        scenario_info *scenario = &scenarios->items[i];
        for (size_t tag = 0; tag < scenario->tags.count; tag++) {
            free(scenario->tags.items[tag]);
        }
        free(scenario->tags.items);
        free(scenario->name);
        free(scenario->file);
        free(scenario->game);
    }
    free(scenarios->items);
    *scenarios = (scenario_list){0};
}

#endif
