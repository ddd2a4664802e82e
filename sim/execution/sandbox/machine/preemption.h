// Switches threads where the game makes no call: in a spin, and where the scheduler planned to.
#ifndef RETICK_SANDBOX_MACHINE_PREEMPTION_H
#define RETICK_SANDBOX_MACHINE_PREEMPTION_H

#include "sandbox/machine/machine.h"

// For the timer's handler, with the processor time that has passed since its last sample.
void preemption_sample(sandbox *box, uint64_t used_ns, ucontext_t *context);
// For the handler of fatal signals. True if the signal was a step or a breakpoint of its own.
bool preemption_handle_signal(const siginfo_t *info, ucontext_t *context);
// Makes a scheduling point of an instruction that a signal's handler has just carried out.
void preemption_after_trap(sandbox *box, ucontext_t *context);

#endif
