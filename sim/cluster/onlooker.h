// Following a whole run from outside its machines, without changing it.
#ifndef RETICK_CLUSTER_ONLOOKER_H
#define RETICK_CLUSTER_ONLOOKER_H

#include "cluster/cluster.h"

// Either callback may be NULL. Both may read the cluster, but not act on it.
typedef struct onlooker {
    void (*stepped)(void *context); // after all that was due at one time has run
    rtk_netsim_tap *packet;
    void *context;
} onlooker;

void cluster_look_on(cluster *sim, onlooker looking);

#endif
