// One of a trial's two runs, as the files that steer and watch it see it. It lives in the trial's
// own process, so nothing here is ever freed.
#ifndef RETICK_DIAGNOSE_RUNNER_H
#define RETICK_DIAGNOSE_RUNNER_H

#include "diagnose/trial.h"

#include <stdio.h>

// Such as "steer.c:41", without the folders.
const char *file_name_of(const char *path);

// What the latest run of a tick left.
typedef struct tick_facts {
    bool is_known;
    uint64_t hash, digest;    // of the world, and of its fields
    sandbox_float_mode mode;  // as the tick began
    void *globals, *instance; // the same, for a few ticks
    rtk_bytes patch, world;   // the control's, for the suspect
    char *carried;
} tick_facts;

typedef struct runner {
    const trial_bench *bench;
    const trial *setup;
    trial_result *result;
    const struct runner *control; // NULL in the control itself
    rtk_side side;
    replay *play;
    sandbox *box;

    uint32_t first_tick, tick_count;
    tick_facts *ticks;
    const rtk_step *step;
    const rtk_world *live_world; // as the latest code began
    bool is_own;                 // the step is of the match and the side that is compared
    char code[TRIAL_NAME_BYTES]; // the system, handler or view that is running, or ""

    sandbox_float_mode mode;
    uint64_t uses; // of clocks and random numbers, in this step
    char *watched_value, *carried_at_start;
    ARRAY_OF(char *) changers;
    ARRAY_OF(struct mark *) marks;
    const char *interloper; // what has had the instance since the last tick: "load" or "frame"
    const char *marked_interloper;
} runner;

// NULL for a tick that the control doesn't run.
tick_facts *facts_at(const runner *run, uint32_t tick);
// The running code or else the kind of step, such as "load".
const char *running_code(const runner *run);

// sources.c: clocks, random numbers and the floating-point mode
void sources_open(runner *run);
void sources_before_step(runner *run);
// Call the next two whenever code begins or ends, while running_code still names what just ran.
void sources_look(runner *run);
void sources_steer(runner *run);

// callbacks.c
// Puts its own functions into the adapter, if the trial needs them.
void callbacks_open(runner *run, struct rtk_adapter *adapter);
bool callbacks_is_observer(const char *code);

// variables.c
// The values of a set, one after the other. The caller frees them.
char *variables_read(const runner *run, const global *set, size_t count);
// NULL values write nothing.
void variables_write(const runner *run, const global *set, size_t count, const char *values);
// Keeps all variables for find_globals, as they are before the step's tick.
void variables_survey(const runner *run);
void variables_look(runner *run);
void variables_before_tick(runner *run);
// After a step that made or loaded a world of the match that is compared.
void variables_after_step(runner *run);
void variables_settle(runner *run, uint32_t tick);
void variables_conclude(const runner *suspect);

// fields.c
uint64_t fields_digest(const runner *run, const rtk_world *world);
// Keeps the world's fields, as the named code left them. NULL: the runtime's own work.
void fields_mark(runner *run, const rtk_world *world, const char *code);
void fields_conclude(const runner *suspect);

// stack_wipe.c
// Until it is switched off, refills the unused stack each time a function of the game returns.
void stack_wipe_switch(const sandbox *box, bool on);

#endif
