// Opens a trace together with the metadata of the run that recorded it.
#ifndef RETICK_REPLAY_SAVED_RUN_H
#define RETICK_REPLAY_SAVED_RUN_H

#include "cluster/run_metadata.h"
#include "model/options.h"
#include "sandbox/sandbox.h"

#include <retick/trace.h>

// It owns everything that it points to.
typedef struct saved_run {
    char *path;
    rtk_bytes file;
    rtk_trace *trace;
    run_metadata metadata;
    // The run's original options, for cluster_run_plan. Recording is turned off.
    run_options options;
    ARRAY_OF(sandbox_image *) rebuilds; // for machines that were hot reloaded
} saved_run;

// Wherever a function takes `char **error`, it sets that on failure, and the caller frees it.

// Returns NULL if the file is unreadable, damaged, too new or not a trace. The error names the
// file.
saved_run *saved_run_open(const char *path, char **error);
// NULL is allowed.
void saved_run_close(saved_run *run);
// Returns NULL for a complete trace, or else a message that says where it ends. The caller frees
// it.
char *saved_run_describe_cut(const saved_run *run);
// Loads a game and checks that it is compatible with the trace. `game` is a path, the name of a
// bundled game, or NULL for the recorded game. The caller frees the image.
sandbox_image *saved_run_load_game(const saved_run *run, const char *game, char **error);
// Loads a build that the run's machines hot reloaded. Returns NULL or an error.
char *saved_run_add_rebuild(saved_run *run, const char *game);
// Whether the run's plan expects such a finding at this time.
bool saved_run_expects(const saved_run *run, const finding *found, uint64_t time_us);
// Adds or overrides one of the game's settings. It borrows the text.
void saved_run_set(saved_run *run, game_setting setting);
// Returns NULL if the trace has this machine, or else an error that suggests the closest name.
char *saved_run_check_machine(const saved_run *run, const char *name);
// Returns the machine's number, or -1. A machine that restarted has several, and this is the last.
int saved_run_find_machine(const saved_run *run, const char *name);

#endif
