// Lets other instruments of the sandbox single-step a game.
#ifndef RETICK_SANDBOX_MACHINE_STEPPING_H
#define RETICK_SANDBOX_MACHINE_STEPPING_H

#include "sandbox/memory/instruction.h"
#include "sandbox/stepper.h"

// It is called in a signal handler, just before the instruction runs.
typedef void stepping_examiner(const instruction *next, const memory_operand *operands,
                               size_t count, const greg_t *registers);

// As sandbox_start_stepping, with the examiner in place of the watcher.
void stepping_start(sandbox *box, const sandbox_step_desc *desc, stepping_examiner *examiner);

#endif
