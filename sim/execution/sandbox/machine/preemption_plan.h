// Leads the running thread to an instruction that a seed chooses, so that it is preempted there.
#ifndef RETICK_SANDBOX_MACHINE_PREEMPTION_PLAN_H
#define RETICK_SANDBOX_MACHINE_PREEMPTION_PLAN_H

#include "sandbox/machine/thread_table.h"
#include "sandbox/memory/instruction.h"

// What to do with a thread that has stopped before an instruction.
typedef enum step_verdict {
    STEP_AGAIN,
    STEP_RUN,
    STEP_SWITCH,
} step_verdict;

// Sets the plan's breakpoint at `start`, unless a plan is under way.
void preemption_plan_begin(sandbox *box, uint64_t seed, uintptr_t start);
void preemption_plan_cancel(sandbox *box);
// Call at that breakpoint, and after each step.
step_verdict preemption_plan_step(sandbox *box, const greg_t *registers);

static inline bool instruction_is_branch(const instruction *self) {
    return !self->is_vex && self->map < 2 && self->opcode >> 4 == 7 + self->map;
}

static inline bool instruction_is_system_call(const instruction *self) {
    return self->map == 1 && self->opcode == 0x05;
}

#endif
