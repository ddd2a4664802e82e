// Finds the game's code that called a hook, and numbers each distinct chain of calls.
#ifndef RETICK_SANDBOX_MACHINE_CALL_SITE_H
#define RETICK_SANDBOX_MACHINE_CALL_SITE_H

#include "sandbox/blocks.h"

// `frame` is the hook's own, with the caller's frame pointer and the return address.
sandbox_site call_site_of(const uintptr_t *frame);

// Use it in the function that the game calls.
#define CALL_SITE call_site_of(__builtin_frame_address(0))

#endif
