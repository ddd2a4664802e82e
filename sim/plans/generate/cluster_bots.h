// The actions of a randomized run that depend on the machines' state, and so can't be scheduled in
// advance: inputs, commands, use of the devices, forced rollbacks and changes of control.
#ifndef RETICK_GENERATE_CLUSTER_BOTS_H
#define RETICK_GENERATE_CLUSTER_BOTS_H

#include "cluster/cluster.h"
#include "generate/follower.h"
#include "generate/run_profile.h"

typedef struct cluster_bots cluster_bots;

// Puts a bot on each machine that plays, now or later. Borrows its arguments. `own_bot` is NULL
// unless the game has its own bot.
cluster_bots *cluster_bots_create(cluster *sim, uint64_t seed, const run_profile *profile,
                                  follower *own_bot);
void cluster_bots_destroy(cluster_bots *self);

// Applies the actions that are due, and returns when to call it again.
uint64_t cluster_bots_act(cluster_bots *self);
// Makes one of the clients roll back now. False if none has a world.
bool cluster_bots_force_rollback(cluster_bots *self);

#endif
