// The part of watching memory that the rest of the sandbox calls.
#ifndef RETICK_SANDBOX_MACHINE_WATCH_SIGNALS_H
#define RETICK_SANDBOX_MACHINE_WATCH_SIGNALS_H

#include "sandbox/machine/machine.h"

// For the handler of fatal signals. True if the watch caused the signal, and has dealt with it.
bool watch_handle_signal(siginfo_t *info, ucontext_t *context);
// The same for single-stepping.
bool stepper_handle_signal(const siginfo_t *info, ucontext_t *context);
// Call this before a machine is destroyed.
void watch_forget(const sandbox *box);

#endif
