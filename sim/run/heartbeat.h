// How a job tells the worker pool that it is still getting somewhere.
#ifndef RETICK_RUN_HEARTBEAT_H
#define RETICK_RUN_HEARTBEAT_H

#include <stdatomic.h>

// Call this whenever virtual time moves. The pool kills a worker that stays silent for well over
// the timeout of one call into the game. It costs one store, and does nothing outside a worker.
void heartbeat(void);

// For the pool: from now on, heartbeat() in this process sets *flag.
void heartbeat_connect(atomic_bool *flag);

#endif
