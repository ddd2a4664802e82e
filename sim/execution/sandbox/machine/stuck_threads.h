// Explains a hang that involves waits between threads.
#ifndef RETICK_SANDBOX_MACHINE_STUCK_THREADS_H
#define RETICK_SANDBOX_MACHINE_STUCK_THREADS_H

#include "sandbox/machine/machine.h"

// Writes the fault's `threads`, and leaves the main thread's registers for its backtrace.
void stuck_threads_describe(sandbox *box);

#endif
