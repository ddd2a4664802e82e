// Chooses the stack for a call into a machine, whose game may be running on a stack of its own.
#ifndef RETICK_SANDBOX_MACHINE_STACKS_H
#define RETICK_SANDBOX_MACHINE_STACKS_H

#include "sandbox/machine/machine.h"

// For a call that is about to begin.
call_stack stacks_choose(sandbox *box);
// Whether the address is in the part of the running call's stack that no fiber uses.
bool stacks_is_plain(const sandbox *box, uintptr_t address);
// Notes that the game has made a fiber whose stack begins here.
void stacks_note_fiber(sandbox *box, uintptr_t low);
// Tells the address sanitizer that a fault has ended all frames.
void stacks_unpoison(const sandbox *box);
// Reads a word from any address, and returns false if it isn't readable.
bool stacks_read_word(uintptr_t address, uint64_t *word);
// Whether a stack from malloc has grown so far that it surely never stops. It has no guard page,
// and gigabytes of unused heap may lie below it.
bool stacks_has_run_away(const sandbox *box, uintptr_t stack_pointer);
// Whether a fault shows that the game ran off the end of a stack that it had allocated itself.
bool stacks_has_fiber_overflowed(const sandbox *box, const sandbox_fault *fault);

#endif
