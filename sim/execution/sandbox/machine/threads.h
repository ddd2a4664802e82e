// Runs a game's own threads on behalf of their machine, and stops them when it is destroyed.
#ifndef RETICK_SANDBOX_MACHINE_THREADS_H
#define RETICK_SANDBOX_MACHINE_THREADS_H

#include "sandbox/machine/machine.h"

#include <pthread.h>

// Makes a thread check whether it must stop. The watchdog's timer sends it too, and handles it.
#define INTERRUPT_SIGNAL (SIGRTMIN + 3)

// Like pthread_create, for the calling machine.
int threads_create(pthread_t *id, const pthread_attr_t *attributes, void *(*function)(void *),
                   void *argument);
bool threads_is_game_thread(void);
// The bounds of the stack on which the calling thread runs the machine's code.
void threads_stack_bounds(const sandbox *box, uintptr_t *low, uintptr_t *high);
// Stops the calling game thread for ever, and interrupts the thread that runs the calls.
_Noreturn void threads_park(void);
// A machine is known to have faulted before its fault is written, so a reader waits for writers.
void threads_begin_fault(void);
void threads_await_faults(const sandbox *box);
void threads_stop_all(sandbox *box);

#endif
