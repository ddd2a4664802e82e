// Reads a machine's virtual time.
#ifndef RETICK_SANDBOX_CLOCK_H
#define RETICK_SANDBOX_CLOCK_H

#include "sandbox/sandbox.h"

// What sandbox_set_time was last given.
uint64_t sandbox_get_time(const sandbox *box);

#endif
