// Follows addresses of globals and of the stack through the instructions that are being stepped.
#ifndef RETICK_SANDBOX_MACHINE_ORIGINS_H
#define RETICK_SANDBOX_MACHINE_ORIGINS_H

#include "sandbox/machine/machine.h"
#include "sandbox/memory/instruction.h"
#include "sandbox/stepper.h"

// Forgets all that was followed.
void origins_reset(const sandbox *box);
// For each instruction, call these three in this order. The first takes the results of the last.
void origins_settle(const greg_t *registers);
sandbox_origin origins_of_operand(const instruction *next, const memory_operand *operand,
                                  const greg_t *registers);
void origins_follow(const instruction *next, const greg_t *registers);

#endif
