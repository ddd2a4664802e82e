// Ends a game's threads. Each function acts on the running one.
#ifndef RETICK_SANDBOX_MACHINE_THREAD_EXIT_H
#define RETICK_SANDBOX_MACHINE_THREAD_EXIT_H

#include "sandbox/machine/thread_table.h"

// Runs the destructors of its thread-locals and keys, and lets the other threads run for good.
_Noreturn void thread_finish(sandbox *box, void *result);
// Unwinds its stack first, as pthread_exit does.
_Noreturn void thread_exit(sandbox *box, void *result);
// Exits if it has been cancelled.
void thread_test_cancel(sandbox *box);
// Like threads_wait, at a cancellation point.
wait_result thread_wait_or_cancel(sandbox *box, thread_wait wait, uint64_t timeout_ns);
// The main thread never ends, so its destructors aren't kept.
void thread_add_destructor(sandbox *box, void (*destructor)(void *), void *object);

#endif
