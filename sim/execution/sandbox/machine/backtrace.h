// Unwinds a machine's stack.
#ifndef RETICK_SANDBOX_MACHINE_BACKTRACE_H
#define RETICK_SANDBOX_MACHINE_BACKTRACE_H

#include "sandbox/machine/machine.h"

// The game's registers at some moment, with enough of its stack to find the nearest callers.
typedef struct stack_copy {
    ucontext_t context;
    size_t size;
    uint8_t bytes[8 * KIB];
} stack_copy;

typedef struct unwinder unwinder;

// Fills in the frames of the machine's fault.
void backtrace_collect(sandbox *box);
// In a hook, copies the calling thread's registers and the top of its stack.
void backtrace_copy_stack(const sandbox *box, stack_copy *copy);

unwinder *unwinder_open(const sandbox *box);
// Writes the game's frames, innermost first, and returns how many.
size_t unwinder_walk_copy(unwinder *self, const stack_copy *copy, source_frame *frames,
                          size_t capacity);
void unwinder_close(unwinder *self);

#endif
