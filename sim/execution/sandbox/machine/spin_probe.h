// Finds out whether the running thread is in a loop that only another thread can end.
#ifndef RETICK_SANDBOX_MACHINE_SPIN_PROBE_H
#define RETICK_SANDBOX_MACHINE_SPIN_PROBE_H

#include "sandbox/machine/preemption_plan.h"

// The longer the thread has run without a scheduling point, the longer the probe.
void spin_probe_begin(uint64_t run_ns);
// Call after each step. With STEP_SWITCH the thread is at the head of such a loop, and *counts
// says whether the loop changes anything.
step_verdict spin_probe_step(const sandbox *box, const ucontext_t *context, bool *counts);
// A hash of the general registers and the flags.
uint64_t spin_hash_registers(const greg_t *registers);

#endif
