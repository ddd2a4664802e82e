// Following a whole run from outside its machines, without changing it.
#ifndef RETICK_CLUSTER_OBSERVER_H
#define RETICK_CLUSTER_OBSERVER_H

#include "cluster/cluster.h"

// Either callback may be NULL. Both may read the cluster, but not act on it.
typedef struct cluster_observer {
    void (*stepped)(void *context); // after all that was due at one time has run
    rtk_netsim_tap *packet;
    void *context;
} cluster_observer;

void cluster_observe(cluster *sim, cluster_observer looking);

#endif
