// Questions about all of a cluster's machines at once, for those who follow a run from outside.
#ifndef RETICK_CLUSTER_PROBE_H
#define RETICK_CLUSTER_PROBE_H

#include "cluster/cluster.h"

// One world of one machine. It is good until the cluster next moves.
typedef struct machine_world {
    const cluster_machine *machine;
    rtk_which_world which;
    const rtk_world *world;
} machine_world;

// A world that has this entity now: the server's if it can be, or else a client's predicted one.
// All zero if there is none.
machine_world cluster_find_entity(const cluster *sim, rtk_entity entity);

typedef struct note_listener {
    void (*note)(void *context, const cluster_machine *machine, const rtk_note *note);
    void *context;
} note_listener;

// From now on, every machine's notes also go to the listener, which the cluster borrows.
void cluster_listen(cluster *sim, note_listener *listener);

#endif
