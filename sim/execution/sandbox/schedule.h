// Steers and observes the order in which a machine's threads run.
#ifndef RETICK_SANDBOX_SCHEDULE_H
#define RETICK_SANDBOX_SCHEDULE_H

#include "sandbox/sandbox.h"
#include "scheduler/scheduler.h"

// Call just before each run of a tick, in a call or outside. The schedule then follows from the
// seed and the tick alone, and threads in the background get about a tick's time. A fault in one
// is as in any call.
void sandbox_begin_tick(sandbox *box, uint32_t tick);
// While it is held, threads switch only where they must. That is for calls that a replay may not
// make, such as an extra save. Returns whether it was held.
bool sandbox_hold_schedule(sandbox *box, bool is_held);

// Keeps only some of the seed's decisions from now on. The filter's rounds are ticks.
void sandbox_filter_schedule(sandbox *box, const decision_filter *filter);

typedef struct sandbox_schedule {
    bool has_threads;
    decision_tally decisions;
    uint64_t plain_points; // the number of the last scheduling point before the first of those
    uint64_t lost_updates; // instructions that were made to overwrite another thread's write
    const void *processors_asked_at; // the latest call for their number, for sandbox_locate
} sandbox_schedule;

sandbox_schedule sandbox_get_schedule(const sandbox *box);
// Calls back at that scheduling point, on the thread that has reached it. What it starts may slow
// the machine down, so long stretches without a point are then given more time.
void sandbox_call_at_point(sandbox *box, uint64_t point, void (*function)(void *), void *context);
// In a call, where its frames begin on the main thread's stack.
uintptr_t sandbox_call_stack_top(const sandbox *box);
// The number of the thread that is running. The main thread has 1. Safe in a signal handler.
unsigned sandbox_running_thread(const sandbox *box);

#endif
