// Runs a game's threads one at a time, on the thread of the system that makes the machine's calls.
// They run only during those calls, so a fork or a destroyed machine leaves nothing behind.
#ifndef RETICK_SANDBOX_MACHINE_THREADS_H
#define RETICK_SANDBOX_MACHINE_THREADS_H

#include "sandbox/machine/thread_table.h"

// The key on which threads wait for any file.
extern const char threads_files_key;

// Maps the table, with the main thread in it. On failure errno says why.
bool threads_open(sandbox *box);
// Call before unmapping the machine.
void threads_close(sandbox *box);

// Lets the scheduler run other threads. It returns when this one is chosen.
void threads_schedule(sandbox *box, schedule_reason reason);

static inline void threads_point(sandbox *box, schedule_reason reason) {
    if (box->has_threads) {
        threads_schedule(box, reason);
    }
}

// Waits for a wake on the object. If the wait times out, the machine's clock shows that. A wait
// that nothing can end is a fault. A signal from another thread interrupts it.
wait_result threads_wait(sandbox *box, thread_wait wait, uint64_t timeout_ns);

static inline uint32_t threads_wake(sandbox *box, const void *object, uint32_t count) {
    return box->has_threads
               ? scheduler_wake(&box->threads->scheduler, (uintptr_t)object, ANY_WAITER, count)
               : 0;
}

// Perhaps plans to preempt the running thread, which is about to run the code at its `caller`.
void threads_plan_preemption(sandbox *box);

#endif
