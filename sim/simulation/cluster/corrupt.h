// Injects a desync, for ACTION_CORRUPT.
#ifndef RETICK_CLUSTER_CORRUPT_H
#define RETICK_CLUSTER_CORRUPT_H

#include "cluster/cluster.h"

typedef struct corruption {
    bool armed, done_this_tick;
    const rtk_type *type;    // NULL means any
    const rtk_world *before; // the world that the running tick started from
} corruption;

// Call this with each of the machine's notes while the corruption is armed.
void corruption_note(corruption *self, const cluster_machine *machine, const rtk_note *note);
void corruption_end(corruption *self);

#endif
