// Ends a machine's call when it faults, and describes the fault afterwards.
#ifndef RETICK_SANDBOX_MACHINE_FAULT_H
#define RETICK_SANDBOX_MACHINE_FAULT_H

#include "sandbox/machine/machine.h"

// Records the first fault of a machine, and returns whether this is it. Safe in a signal handler.
bool fault_record(sandbox *box, sandbox_fault_kind kind, int code, const ucontext_t *context);
// Ends the running call with a fault.
__attribute__((format(printf, 3, 4))) _Noreturn void fault_raise(sandbox_fault_kind kind, int code,
                                                                 const char *format, ...);
// For a signal handler: makes the running call return as soon as the handler does.
void fault_end_call(ucontext_t *context);
// Completes the message and the backtrace, while the machine's stack is as the fault left it.
void fault_describe(sandbox *box);

#endif
