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
    uint64_t hash, digest;   // of the world, and of its fields
    sandbox_float_mode mode; // as the tick began
    rtk_bytes patch, world;  // kept by the control, for the suspect
} tick_state;

typedef struct tick_hook {
    void (*call)(void *context); // may be NULL
    void *context;
} tick_hook;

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
    uint64_t uses;               // of clocks and random numbers, in this step
    bool wraps_callbacks;        // so that `code` names an adapter's callbacks too
    tick_hook after_extra_calls; // or where they would be
    char *watched_value;
    ARRAY_OF(char *) writers;
    ARRAY_OF(struct mark *) marks;
    const char *outside_caller; // "load" or "frame", if one has run since the last tick
    const char *marked_outside_caller;
} runner;

// A run that has yet to begin, and is compared with this control.
runner runner_for_suspect(const runner *control);
// NULL for a tick that the control doesn't run.
tick_state *tick_state_at(const runner *run, uint32_t tick);
// Names the running code, or else the kind of step, such as "load".
const char *running_code(const runner *run);

// Whether that code is `save`, `hash` or `describe`.
bool is_read_callback(const char *code);

// playback.c
// Each of these returns false if the game fails.
// Plays the whole control, which needs only its first three members, and frees its machine's slot.
bool playback_run_control(runner *control);
bool playback_run(runner *run, const step_list *steps);
// The parts of playback_run. A step whose factor the run lacks is skipped.
bool playback_open(runner *run, const step_list *steps);
bool playback_take(runner *run, const step_list *steps, const listed_step *next);
// Whether the run has had the crash, hang or broken invariant that is being diagnosed.
experiment_verdict playback_verdict(const runner *run, bool succeeded);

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
// Returns its value, which the caller frees, or NULL while it doesn't exist.
char *variables_read(const runner *run, const variable_locator *variable);
// A NULL value writes nothing.
void variables_write(const runner *run, const variable_locator *variable, const char *value);
void variables_observe(runner *run);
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
