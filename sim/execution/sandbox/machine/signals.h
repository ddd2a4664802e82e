// Handles the signals that a game's faults raise.
#ifndef RETICK_SANDBOX_MACHINE_SIGNALS_H
#define RETICK_SANDBOX_MACHINE_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

void signals_install(void);
bool signals_is_fatal(int number);
// Calls a handler that the game has set. Does nothing for SIG_DFL and SIG_IGN.
void signals_call_handler(const struct sigaction *action, siginfo_t *info, void *context);

#endif
