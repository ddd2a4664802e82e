// The state of one of an experiment's two runs, shared by the files that control and observe it. It
// exists only in the experiment's subprocess, so nothing here is freed.
#ifndef RETICK_DIAGNOSE_RUNNER_H
#define RETICK_DIAGNOSE_RUNNER_H

#include "diagnose/experiment.h"

#include <stdio.h>

// Such as "steer.c:41", without the folders.
const char *file_name_of(const char *path);

// The result of the latest run of a tick.
typedef struct tick_state {
    bool is_known;
    uint64_t hash, digest;    // of the world, and of its fields
    sandbox_float_mode mode;  // as the tick began
    void *globals, *instance; // as the tick began, kept for a few ticks only
    rtk_bytes patch, world;   // kept by the control, for the suspect
    char *snapshotted;
} tick_state;

typedef struct runner {
    const experiment_context *common;
    const experiment *setup;
    experiment_result *result;
    const struct runner *control; // NULL in the control itself
    rtk_side side;
    replay *play;
    sandbox *box;

    uint32_t first_tick, tick_count;
    tick_state *ticks;
    const rtk_step *step;
    uint64_t step_number;        // of that step, from 1
    const rtk_world *live_world; // as the latest code began
    bool is_own;                 // the step belongs to the match and the side being compared
    char code[NAME_TEXT_BYTES];  // the system, handler or view that is running, or ""

    sandbox_float_mode mode;
    uint64_t uses; // of clocks and random numbers, in this step
    char *watched_value, *snapshot_at_start;
    ARRAY_OF(char *) writers;
    ARRAY_OF(struct mark *) marks;
    const char *outside_caller; // "load" or "frame", if one has run since the last tick
    const char *marked_outside_caller;
} runner;

// NULL for a tick that the control doesn't run.
tick_state *tick_state_at(const runner *run, uint32_t tick);
// Names the running code, or else the kind of step, such as "load".
const char *running_code(const runner *run);

// Whether that code is `save`, `hash` or `describe`.
bool is_read_callback(const char *code);

// playback.c
// Asks the control to keep the worlds that the suspect will load.
void playback_request_worlds(const runner *control);
// Returns false if the game fails.
bool playback_run(runner *run, const step_list *steps);

// sources.c: clocks, random numbers and the floating-point mode
void sources_open(runner *run);
void sources_before_step(runner *run);
// Call these two whenever code begins or ends, while running_code still names what just ran.
void sources_observe(runner *run);
void sources_apply(runner *run);

// surroundings.c: listings, settings and files
// Call this before the run's machine is created, as its constructors count too.
void surroundings_open(runner *run);
void surroundings_before_step(runner *run);
void surroundings_close(runner *run);

// schedules.c
void schedules_open(runner *run);
void schedules_after_step(const runner *run);
void schedules_conclude(const runner *run);

// callbacks.c
// Wraps the adapter's callbacks, if the experiment needs that.
void callbacks_open(runner *run, struct rtk_adapter *adapter);

// variables.c
// Where its bytes lie, or NULL while its instance or plugin doesn't exist.
const char *variables_address(const runner *run, const global *part);
// The values of a set, one after the other. The caller frees them.
char *variables_read(const runner *run, const global *set, size_t count);
// NULL values write nothing.
void variables_write(const runner *run, const global *set, size_t count, const char *values);
// Keeps all variables for find_globals, as they are before the step's tick.
void variables_survey(const runner *run);
void variables_observe(runner *run);
void variables_before_tick(runner *run);
// After a step that made or loaded a world of the match that is compared.
void variables_after_step(runner *run);
void variables_settle(runner *run, uint32_t tick);
void variables_conclude(const runner *suspect);

// fields.c
uint64_t fields_digest(const runner *run, const rtk_world *world);
// Records the world's fields after the named code, or after the runtime's own work for NULL.
void fields_mark(runner *run, const rtk_world *world, const char *code);
void fields_conclude(const runner *suspect);

// memory_probe.c
// Call this before the run's machine is created.
void memory_probe_open(runner *run);
void memory_probe_before_step(runner *run);
void memory_probe_close(const runner *run);
void memory_probe_conclude(const runner *suspect);

#endif
