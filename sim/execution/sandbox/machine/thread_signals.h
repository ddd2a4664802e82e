// Signals from one of a game's threads to another, with which a garbage collector stops them all.
#ifndef RETICK_SANDBOX_MACHINE_THREAD_SIGNALS_H
#define RETICK_SANDBOX_MACHINE_THREAD_SIGNALS_H

#include "sandbox/machine/thread_table.h"

static inline uint64_t signal_bit(int number) {
    return UINT64_C(1) << (number - 1);
}

static inline uint64_t signal_bits(const sigset_t *set) {
    return set->__val[0];
}

static inline thread_signals *signals_of(sandbox *box, const game_thread *thread) {
    _Static_assert(sizeof box->thread_signals == MAX_THREADS * sizeof(thread_signals), "one each");
    return &box->thread_signals[thread - box->threads->all];
}

// Runs the handlers of the running thread's pending signals that it doesn't block, and returns
// whether there were any.
bool thread_signals_deliver(sandbox *box);

#endif
