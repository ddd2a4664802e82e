// Stops a machine's threads at an instruction, which then raises SIGSEGV instead of running.
#ifndef RETICK_SANDBOX_MACHINE_BREAKPOINT_H
#define RETICK_SANDBOX_MACHINE_BREAKPOINT_H

#include "sandbox/machine/thread_table.h"

// False if the address has one already, or isn't the machine's code, or can't be written.
bool breakpoint_set(sandbox *box, breakpoint *point, uintptr_t address);
// It need not be set.
void breakpoint_clear(const sandbox *box, breakpoint *point);

#endif
