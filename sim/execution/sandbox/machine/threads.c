// Switches to the threads that the scheduler chooses, and ends a call in which none can run.
#include "sandbox/machine/threads.h"

#include "sandbox/machine/fault.h"
#include "sandbox/machine/preemption_plan.h"
#include "sandbox/machine/thread_signals.h"
#include "sandbox/memory/fill.h"
#include "sandbox/memory/sanitizer.h"
#include "sandbox/memory/switch.h"

#include <errno.h>
#include <poll.h>
#include <sys/mman.h>

const char threads_files_key;

bool threads_open(sandbox *box) {
    _Static_assert(sizeof(machine_threads) < THREAD_STACKS_AT - THREAD_TABLE_AT, "it must fit");
    if (!fill_map(box->slot_start + THREAD_TABLE_AT, sizeof(machine_threads), 0)) {
        return false;
    }
    box->threads = as_pointer(box->slot_start + THREAD_TABLE_AT);
    box->threads->next_stack = box->slot_start + THREAD_STACKS_AT;
    box->threads->count = 1;
    game_thread *first = main_thread(box);
    first->scheduled.number = MAIN_THREAD;
    first->is_in_use = true;
    first->stack_low = box->slot_start + STACK_AT;
    first->stack_high = first->stack_low + STACK_BYTES;
    libc_globals *variables = as_pointer(box->base + box->image->libc_globals_offset);
    variables->is_single_threaded = true;
    scheduler_start(&box->threads->scheduler, box->environment.schedule_seed, &first->scheduled);
    return true;
}

void threads_close(sandbox *box) {
    for (uint32_t i = 1; i < box->threads->count; i++) {
        const game_thread *each = &box->threads->all[i];
        UNPOISON(as_pointer(each->stack_low), each->stack_high - each->stack_low);
    }
}

static void add_fixup(sandbox *box, uintptr_t word) {
    machine_threads *threads = box->threads;
    if (threads->fixup_count == MAX_THREAD_FIXUPS) {
        box->fault_context.subkind = "too-many-thread-locals";
        fault_raise(SANDBOX_FAULT_CONTRACT, 0,
                    "the game has more than %d thread-locals of the initial-exec model",
                    MAX_THREAD_FIXUPS);
    }
    mprotect(as_pointer(align_down(word, PAGE_BYTES)), PAGE_BYTES, PROT_READ | PROT_WRITE);
    threads->fixups[threads->fixup_count++] = as_pointer(word);
}

static void find_fixups(sandbox *box) {
    box->threads->fixup_count = 0;
    box->threads->fixups_generation = box->image->generation + 1;
    for (size_t i = 0; i < box->image->module_count; i++) {
        const linkage *links = box->image->modules[i].links;
        for (size_t j = 0; j < links->fixups.count; j++) {
            if (links->fixups.items[j].kind == FIXUP_THREAD) {
                add_fixup(box, box->base + box->image->modules[i].offset +
                                   links->fixups.items[j].address);
            }
        }
    }
}

// The thread pointer stays the host's. Code that reaches its thread-locals from there loads their
// distance from a word in the image, so those words are changed instead.
static void move_thread_locals(sandbox *box, uintptr_t from, uintptr_t to) {
    if (box->threads->fixups_generation != box->image->generation + 1) {
        find_fixups(box);
    }
    for (uint32_t i = 0; i < box->threads->fixup_count; i++) {
        *box->threads->fixups[i] += to - from;
    }
    switch_tls_shift = to;
}

static void switch_to(sandbox *box, game_thread *own, const game_thread *next) {
    int saved_errno = errno;
    stack_fill saved_fill = switch_stack_fill;
    preemption_plan_cancel(box);
    move_thread_locals(box, own->tls_shift, next->tls_shift);
    switch_sanitizer_stack(
        (stack_bounds){as_pointer(next->stack_low), next->stack_high - next->stack_low});
    locale_t saved_locale = machine_set_thread_locale(box, NULL);
    context_switch(&own->frame, next->frame);
    machine_set_thread_locale(box, saved_locale);
    switch_stack_fill = saved_fill;
    errno = saved_errno;
}

// The backtrace is the main thread's, whichever thread happened to run last.
_Noreturn static void end_stuck_call(sandbox *box, game_thread *own, const char *subkind) {
    ucontext_t context = {0};
    getcontext(&context);
    own->frame = NULL;
    box->fault_context.subkind = subkind;
    box->fault_context.lists_threads = true;
    fault_record(box, SANDBOX_FAULT_HANG, 0, &context);
    switch_leave(&running_call->saved_stack_pointer);
}

void threads_plan_preemption(sandbox *box) {
    uint64_t seed = scheduler_plan_preemption(&box->threads->scheduler);
    if (seed) {
        preemption_plan_begin(box, seed, running_thread(box)->caller);
    }
}

static void count_point(machine_threads *threads) {
    threads->epoch++;
    if (threads->scheduler.tally.count == 0) {
        threads->plain_epoch = threads->epoch;
    }
    if (threads->observe && !threads->is_observed && threads->epoch >= threads->observed_epoch) {
        threads->is_observed = true;
        threads->observe(threads->observer_context);
    }
}

void threads_schedule(sandbox *box, schedule_reason reason) {
    machine_threads *threads = box->threads;
    game_thread *own = running_thread(box);
    count_point(threads);
    if (call_is_overdue(running_call)) {
        end_stuck_call(box, own, NULL);
    }
    while (!scheduler_choose(&threads->scheduler, reason)) {
        // Another program may yet make a file ready, so that is left to the timeout.
        if (!threads_wake(box, &threads_files_key, ANY_WAITER)) {
            end_stuck_call(box, own, "deadlock");
        }
        poll(NULL, 0, 1);
    }
    if (running_thread(box) != own) {
        switch_to(box, own, running_thread(box));
    }
    if (reason != SCHEDULE_WAIT && signals_of(box, own)->pending) {
        thread_signals_deliver(box);
    }
    if (reason < SCHEDULE_PREEMPTED || reason == SCHEDULE_YIELD) {
        threads_plan_preemption(box);
    }
}

wait_result threads_wait(sandbox *box, thread_wait wait, uint64_t timeout_ns) {
    if (timeout_ns == 0) {
        threads_point(box, SCHEDULE_YIELD);
        return WAIT_TIMED_OUT;
    }
    game_thread *own = running_thread(box);
    if (signals_of(box, own)->pending && thread_signals_deliver(box)) {
        return WAIT_INTERRUPTED;
    }
    machine_clock *clock = &box->clock;
    uint64_t ends_ns = clock->now_ns + clock->ahead_ns + timeout_ns;
    own->wait = wait;
    scheduler_wait(&box->threads->scheduler, (uintptr_t)wait.object,
                   wait.mask ? wait.mask : ANY_WAITER, timeout_ns);
    threads_schedule(box, SCHEDULE_WAIT);
    own->wait = (thread_wait){0};
    if (own->scheduled.result == WAIT_TIMED_OUT && clock->now_ns + clock->ahead_ns < ends_ns) {
        clock->ahead_ns = ends_ns - clock->now_ns;
    }
    wait_result result = own->scheduled.result;
    if (signals_of(box, own)->pending) {
        thread_signals_deliver(box);
    }
    return result;
}
