// Ties a machine's scheduler to the game's ticks.
#include "sandbox/schedule.h"

#include "sandbox/machine/preemption_plan.h"
#include "sandbox/machine/threads.h"

#define TICK_NS (UINT64_C(1000000000) / 60)

static void run_background(void *argument) {
    sandbox *box = argument;
    main_thread(box)->caller = 0;
    scheduler_pause(&box->threads->scheduler, TICK_NS);
    threads_schedule(box, SCHEDULE_WAIT);
}

void sandbox_begin_tick(sandbox *box, uint32_t tick) {
    machine_threads *threads = box->threads;
    scheduler_begin_round(&threads->scheduler, tick);
    if (!box->has_threads || box->has_faulted) {
        return;
    }
    threads->epoch++;
    preemption_plan_cancel(box);
    for (size_t i = 0; i < MAX_SPIN_LOOPS; i++) {
        threads->loops[i].yields = 0;
    }
    threads_wake(box, &threads_files_key, ANY_WAITER);
    if (scheduler_has_others(&threads->scheduler)) {
        (box->has_callbacks ? sandbox_call_game : sandbox_call)(box, run_background, box);
        scheduler_begin_round(&threads->scheduler, tick);
    }
}

bool sandbox_hold_schedule(sandbox *box, bool is_held) {
    scheduler *own = &box->threads->scheduler;
    bool was_held = own->is_held;
    own->is_held = is_held;
    if (box->has_threads) {
        own->run_length = 0;
        box->threads->epoch++;
        preemption_plan_cancel(box);
    }
    return was_held;
}

void sandbox_filter_schedule(sandbox *box, const decision_filter *filter) {
    box->threads->scheduler.filter = *filter;
    box->threads->scheduler.tally = (decision_tally){0};
}

sandbox_schedule sandbox_get_schedule(const sandbox *box) {
    return (sandbox_schedule){box->has_threads, box->threads->scheduler.tally,
                              box->threads->plain_epoch, box->threads->lost_updates,
                              box->threads->processors_asked_at};
}

void sandbox_call_at_point(sandbox *box, uint64_t point, void (*function)(void *), void *context) {
    box->threads->observed_epoch = point;
    box->threads->observe = function;
    box->threads->observer_context = context;
}

uintptr_t sandbox_call_stack_top(const sandbox *box) {
    return box->stack.start;
}

unsigned sandbox_running_thread(const sandbox *box) {
    return (unsigned)running_thread_number(box);
}
