// What the files that apply a memory probe to a run share.
#ifndef RETICK_DIAGNOSE_MEMORY_RUNNER_H
#define RETICK_DIAGNOSE_MEMORY_RUNNER_H

#include "diagnose/runner.h"
#include "sandbox/watch.h"

enum {
    MAX_WATCH_FAULTS = 100 * 1000,
};

// Writes the place in the source of the access that is being reported.
static inline void place_of_access(const runner *run, char text[SANDBOX_NAME_BYTES]) {
    sandbox_format_place(run->box, sandbox_access_backtrace(), text, SANDBOX_NAME_BYTES);
}

// For each of these, `open` comes before the machine is created, and `close` after its last step.

// window_probe.c
void window_probe_open(const runner *run);
void window_probe_before_step(const runner *run);
void window_probe_conclude(const runner *suspect);

// heap_probe.c
void heap_probe_open(runner *run);
void heap_probe_before_step(const runner *run);
void heap_probe_close(const runner *run);

// step_probe.c
void step_probe_open(void);
void step_probe_before_step(runner *run);
void step_probe_close(const runner *run);

#endif
