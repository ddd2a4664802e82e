// How a job tells the process that watches it that it is still getting somewhere.
#ifndef RETICK_BASE_HEARTBEAT_H
#define RETICK_BASE_HEARTBEAT_H

#include <stdatomic.h>
#include <stdbool.h>

// Lies in memory that a process shares with its watcher.
typedef struct heartbeat_flags {
    atomic_bool alive;
    atomic_bool is_in_game;
} heartbeat_flags;

// Call this whenever virtual time moves. The pool kills a worker that stays silent for well over
// the timeout of one call into the game. It costs one store, and does nothing outside a worker.
void heartbeat(void);
// A heartbeat that also says whose code runs from now on. It fits sandbox_watch_calls.
void heartbeat_note_call(bool is_in_game);

// For the watcher: from now on, heartbeats in this process go to *flags.
void heartbeat_connect(heartbeat_flags *flags);

#endif
