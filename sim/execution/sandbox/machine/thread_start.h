// Starts a game's threads.
#ifndef RETICK_SANDBOX_MACHINE_THREAD_START_H
#define RETICK_SANDBOX_MACHINE_THREAD_START_H

#include "sandbox/machine/thread_table.h"

// Adds a thread that is ready to run. A size of 0 is the default. Past the limit it is a fault.
game_thread *thread_start(sandbox *box, size_t stack_bytes, void *(*function)(void *),
                          void *argument);

#endif
