// Limits a script's processor time. Lua's hook can't do that, because it never fires in a C call.
#ifndef RETICK_SCRIPT_WATCHDOG_H
#define RETICK_SCRIPT_WATCHDOG_H

#include <stdbool.h>
#include <stdint.h>

// Times the calling thread. Once the limit is reached, watchdog_overdue returns true. If the thread
// keeps running for a moment longer, a signal handler calls `interrupt`, which must not return.
void watchdog_start(uint32_t limit_ms, void (*interrupt)(void *context), void *context);
void watchdog_stop(void);
void watchdog_reset(void);
bool watchdog_overdue(void);

// Time between these two isn't counted, and is never interrupted. They don't nest.
void watchdog_pause(void);
void watchdog_resume(void);

#endif
