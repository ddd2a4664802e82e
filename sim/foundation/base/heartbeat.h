// Lets a subprocess show its supervisor that it is still making progress.
#ifndef RETICK_BASE_HEARTBEAT_H
#define RETICK_BASE_HEARTBEAT_H

#include <stdatomic.h>
#include <stdbool.h>

// These are in memory that a subprocess shares with its supervisor.
typedef struct heartbeat_flags {
    atomic_bool alive;
    atomic_bool is_in_game;
} heartbeat_flags;

// Call this whenever virtual time moves. A subprocess is killed if it stays silent for well over
// the timeout of one call into the game. It costs one store, and does nothing in the main process.
void heartbeat(void);
// A heartbeat that also says whether game code runs from now on. Pass it to sandbox_watch_calls.
void heartbeat_note_call(bool is_in_game);

// For the supervisor: from now on, heartbeats in this process go to *flags.
void heartbeat_connect(heartbeat_flags *flags);

#endif
