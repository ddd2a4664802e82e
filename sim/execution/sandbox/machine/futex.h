// Serves a game's futex system calls from its scheduler.
#ifndef RETICK_SANDBOX_MACHINE_FUTEX_H
#define RETICK_SANDBOX_MACHINE_FUTEX_H

#include "sandbox/machine/machine.h"

// Takes the system call's six arguments. Returns its result, which is an errno below zero.
long futex_call(sandbox *box, const long arguments[6]);
// From now on, the futex calls that a machine's code makes in assembly raise SIGSYS.
void futex_trap_system_calls(void);
// For the handler of fatal signals. True if the signal was for such a call.
bool futex_handle_signal(const siginfo_t *info, ucontext_t *context);

#endif
