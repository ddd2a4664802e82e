// Samples a game's allocations, for sandbox_describe_refusal.
#ifndef RETICK_SANDBOX_MACHINE_HEAP_PROFILE_H
#define RETICK_SANDBOX_MACHINE_HEAP_PROFILE_H

#include "sandbox/machine/machine.h"

extern const size_t heap_profile_bytes; // to map at HEAP_PROFILE_AT

// Call these with the machine locked.
void heap_profile_allocated(sandbox *box, void *block, size_t size);
void heap_profile_freeing(sandbox *box, const void *block);
void heap_profile_refused(sandbox *box, size_t size);

#endif
