// A trace as the harness reads it: the steps, and what is known of the run that made them.
#ifndef RETICK_REPLAY_SAVED_RUN_H
#define RETICK_REPLAY_SAVED_RUN_H

#include "cluster/run_metadata.h"
#include "model/options.h"
#include "sandbox/sandbox.h"

#include <retick/trace.h>

// It owns all that it points to.
typedef struct saved_run {
    char *path;
    rtk_bytes file;
    rtk_trace *trace;
    run_metadata facts;
    // What the run was given, for cluster_run_plan. It records nothing.
    run_options options;
    ARRAY_OF(sandbox_image *) rebuilds; // for machines that were hot reloaded
} saved_run;

// Wherever a function takes `char **error`, it sets that on failure, and the caller frees it.

// NULL if the file is unreadable, no trace, damaged or too new. The error names the file.
saved_run *saved_run_open(const char *path, char **error);
// NULL is allowed.
void saved_run_close(saved_run *run);
// NULL for a whole trace. Otherwise says where it ends, for the caller to free.
char *saved_run_describe_cut(const saved_run *run);
// Loads `game`, a path or a bundled game's name, or for NULL the game that the run had, and makes
// sure that the trace fits it. The caller frees the image.
sandbox_image *saved_run_load_game(const saved_run *run, const char *game, char **error);
// Loads a build that the run's machines swapped in. Returns NULL, or what is wrong with it.
char *saved_run_add_rebuild(saved_run *run, const char *game);
// Whether the run's plan meant it to have such a finding at this time.
bool saved_run_expects(const saved_run *run, const finding *found, uint64_t time_us);
// Gives the game this setting, whose text is borrowed, in place of any that the run had.
void saved_run_set(saved_run *run, game_setting setting);
// NULL if the trace has such a machine, or else an error that names the nearest.
char *saved_run_check_machine(const saved_run *run, const char *name);
// The number of the machine's last start, or -1.
int saved_run_find_machine(const saved_run *run, const char *name);

#endif
