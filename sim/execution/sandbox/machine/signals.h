// Handles the signals that a game's faults raise.
#ifndef RETICK_SANDBOX_MACHINE_SIGNALS_H
#define RETICK_SANDBOX_MACHINE_SIGNALS_H

#include "sandbox/sandbox.h"

#include <signal.h>
#include <stdbool.h>

// Carries out an instruction that the loader has replaced (SIGILL), or a system call that the game
// has made by itself (SIGSYS). Otherwise returns false.
typedef bool signals_trap_handler(sandbox *box, int number, ucontext_t *context);

void signals_install(signals_trap_handler *trap_handler);
bool signals_is_fatal(int number);
// Calls a handler that the game has set. Does nothing for SIG_DFL and SIG_IGN.
void signals_call_handler(const struct sigaction *action, siginfo_t *info, void *context);

#endif
