// Enforces the timeout of calls, and watches for threads that spin.
#ifndef RETICK_SANDBOX_MACHINE_WATCHDOG_H
#define RETICK_SANDBOX_MACHINE_WATCHDOG_H

#include "sandbox/machine/machine.h"

extern volatile bool watchdog_is_armed, watchdog_is_quick;

// Installs the handler of the timer's signal.
void watchdog_install(void);
// Starts the timer, which stops by itself once no call is running.
void watchdog_arm(const sandbox *box);

// Starts it if the machine's running call needs it.
static inline void watchdog_watch(const sandbox *box) {
    if (box->has_threads ? !watchdog_is_quick : box->timeout_ns && !watchdog_is_armed) {
        watchdog_arm(box);
    }
}

#endif
