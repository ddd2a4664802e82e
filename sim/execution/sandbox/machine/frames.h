// Unwinds a live stack through the game's code and the host's, quickly enough for a signal handler.
#ifndef RETICK_SANDBOX_MACHINE_FRAMES_H
#define RETICK_SANDBOX_MACHINE_FRAMES_H

#include "sandbox/machine/machine.h"

typedef struct stack_frame {
    uintptr_t address; // of its instruction, or of the last byte of its call
    uintptr_t sp, bp;
    uintptr_t end; // its caller's stack pointer; 0 if that is unknown
} stack_frame;

// Writes the frames, innermost first, and returns how many. There is at least one.
size_t frames_unwind(const sandbox *box, const greg_t *registers, stack_frame *frames,
                     size_t capacity);
// Whether the address lies in the code of the game, of this program or of a system library.
bool frames_is_code(const sandbox *box, uintptr_t address);
bool frames_is_harness_code(uintptr_t address);

#endif
