// Sets the flag, in memory shared with the pool, that shows a worker to be alive.
#include "run/heartbeat.h"

#include <stdbool.h>

static atomic_bool *connected;

void heartbeat(void) {
    if (connected) {
        atomic_store_explicit(connected, true, memory_order_relaxed);
    }
}

void heartbeat_connect(atomic_bool *flag) {
    connected = flag;
}
