// The addresses that are free for a game's own mappings.
#ifndef RETICK_SANDBOX_MACHINE_FREE_RANGES_H
#define RETICK_SANDBOX_MACHINE_FREE_RANGES_H

#include "base/memory.h"
#include "sandbox/sandbox.h"

// Sorted, and none touches another.
typedef ARRAY_OF(sandbox_span) free_ranges;

// The lowest start at which so many bytes are free, or 0.
uintptr_t free_ranges_find(const free_ranges *self, size_t size);
bool free_ranges_hold(const free_ranges *self, sandbox_span range);
// For these, any part of the range may be free already.
void free_ranges_remove(free_ranges *self, sandbox_span range);
void free_ranges_add(free_ranges *self, sandbox_span range);

#endif
