// Tells which registers an instruction reads.
#ifndef RETICK_SANDBOX_MACHINE_INSTRUCTION_INPUTS_H
#define RETICK_SANDBOX_MACHINE_INSTRUCTION_INPUTS_H

#include "sandbox/instruction_log.h"
#include "sandbox/memory/instruction.h"

// It covers what compilers emit for integers and vectors, but not the x87 unit or mask registers.
instruction_inputs instruction_inputs_of(const instruction *self, const greg_t *registers);

#endif
