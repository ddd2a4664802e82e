// The one way to watch a run from outside its machines, without changing it.
#ifndef RETICK_CLUSTER_OBSERVER_H
#define RETICK_CLUSTER_OBSERVER_H

#include "cluster/cluster.h"

// Any callback may be NULL. Callbacks may read the cluster, but must not change it.
typedef struct cluster_observer {
    // Called after everything that was due at one time has run.
    void (*stepped)(void *context);
    // Called when a packet is sent, delivered, lost or corrupted.
    rtk_netsim_tap *packet;
    // Called for each note of each machine's runtime, after the checks have seen it.
    void (*note)(void *context, const cluster_machine *machine, const rtk_note *note);
    void *context;
} cluster_observer;

// Observers are called in the order that they were added.
void cluster_add_observer(cluster *sim, cluster_observer observer);
// Removes the observers that have this context.
void cluster_remove_observer(cluster *sim, const void *context);

// Whether a note comes from the server on the cluster's first machine.
static inline bool is_from_first_server(const cluster_machine *machine, const rtk_note *note) {
    return machine->node == 0 && note->side == RTK_SIDE_SERVER;
}

#endif
