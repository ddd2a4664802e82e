// Enforces the timeout of calls.
#ifndef RETICK_SANDBOX_MACHINE_WATCHDOG_H
#define RETICK_SANDBOX_MACHINE_WATCHDOG_H

#include <stdbool.h>

extern volatile bool watchdog_is_armed;

// Installs the handler of INTERRUPT_SIGNAL.
void watchdog_install(void);
// Starts the timer, which stops by itself once no call is running.
void watchdog_arm(void);

#endif
