// Single-steps a hanging call to the head of its loop.
#ifndef RETICK_SANDBOX_MACHINE_LOOP_HEAD_H
#define RETICK_SANDBOX_MACHINE_LOOP_HEAD_H

#include "sandbox/machine/machine.h"

// For the timer's handler. True if the call is being stepped to the head of its loop, and must be
// left running for now.
bool loop_head_seek(call *hanging, ucontext_t *context);
// For the handler of fatal signals. True if the signal was one of those steps.
bool loop_head_handle_signal(int number, ucontext_t *context);

#endif
