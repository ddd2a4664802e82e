// Lets a debugger find the symbols of each machine's copy of the game.
#ifndef RETICK_SANDBOX_MACHINE_DEBUGGER_H
#define RETICK_SANDBOX_MACHINE_DEBUGGER_H

#include "sandbox/sandbox.h"

// Call it again whenever the machine's modules change.
void debugger_register(sandbox *box);
void debugger_unregister(sandbox *box);

#endif
