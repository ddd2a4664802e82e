// Knows which bytes of the stack nothing has written since their function was called.
#ifndef RETICK_SANDBOX_MACHINE_UNSET_STACK_H
#define RETICK_SANDBOX_MACHINE_UNSET_STACK_H

#include "sandbox/machine/machine.h"
#include "sandbox/memory/instruction.h"

// The game's code has been entered with this stack pointer, so all below it is unset.
void unset_stack_reset(const sandbox *box, uintptr_t top);
// For each instruction, call the first, then any of the second, and then the third.
void unset_stack_settle(const greg_t *registers);
bool unset_stack_is_read(const memory_operand *operand, const greg_t *registers);
void unset_stack_follow(const instruction *next, const memory_operand *operands, size_t count,
                        const greg_t *registers);
// Whether an address on the stack lies above the frames of the host functions that are running.
bool unset_stack_is_in_game_frame(uintptr_t address);

#endif
