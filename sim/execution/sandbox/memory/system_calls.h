// Intercepts the system calls that are given a machine's memory, which would fail with EFAULT if
// it were protected.
#ifndef RETICK_SANDBOX_MEMORY_SYSTEM_CALLS_H
#define RETICK_SANDBOX_MEMORY_SYSTEM_CALLS_H

#include "sandbox/memory/instruction.h"

#include <signal.h>

// From now on such a call raises SIGSYS, for the rest of the process. False if the system refuses.
bool system_calls_intercept(void);
// From now on, the signal mask in a fiber's context is neither read nor written. A game can't
// change the mask anyway, and that call may be made while SIGSYS is blocked.
bool system_calls_skip_signal_masks(void);
bool system_calls_raised(const siginfo_t *info);
// For the handler of that signal. Passes each piece of memory that the call may use to `prepare`,
// makes the call, and returns the data that it transferred, whose size may be 0.
memory_operand system_calls_make(const siginfo_t *info, ucontext_t *context,
                                 void (*prepare)(memory_operand piece));

#endif
