// The bots' use of the devices in a randomized run. It has random streams of its own.
#ifndef RETICK_GENERATE_DEVICE_BOTS_H
#define RETICK_GENERATE_DEVICE_BOTS_H

#include "cluster/cluster.h"

typedef struct device_bots device_bots;

// Borrows the cluster. For a game that can't see the devices, the bots do nothing.
device_bots *device_bots_create(cluster *sim, uint64_t seed);
void device_bots_destroy(device_bots *self);

// Applies what is due now, and returns when the next thing is, or UINT64_MAX.
uint64_t device_bots_act(device_bots *self);
// Whether this machine's input now comes from the game's sampler, and so must not be set.
bool device_bots_use_sampler(const device_bots *self, const cluster_machine *machine);

#endif
