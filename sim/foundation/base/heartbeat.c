// Sets the flags, in memory shared with the supervisor, that show a process to be alive.
#include "base/heartbeat.h"

static heartbeat_flags *connected;

void heartbeat(void) {
    if (connected) {
        atomic_store_explicit(&connected->alive, true, memory_order_relaxed);
    }
}

void heartbeat_note_call(bool is_in_game) {
    heartbeat();
    if (connected) {
        atomic_store_explicit(&connected->is_in_game, is_in_game, memory_order_relaxed);
    }
}

void heartbeat_connect(heartbeat_flags *flags) {
    connected = flags;
}
