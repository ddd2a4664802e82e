// The players of a hunt: they hold and change inputs, send commands, use the devices, and
// mispredict on purpose.
#ifndef RETICK_GENERATE_BOTS_H
#define RETICK_GENERATE_BOTS_H

#include "cluster/cluster.h"
#include "generate/follower.h"
#include "generate/run_profile.h"

typedef struct bots bots;

// There is a bot at each machine of the cluster that plays, now or later. Borrows its arguments.
// `guide` is NULL unless the game has a `bot` of its own.
bots *bots_create(cluster *sim, uint64_t seed, const run_profile *setting, follower *guide);
void bots_destroy(bots *all);

// Applies what is due now, and returns when the next thing is, which is a whole millisecond.
uint64_t bots_act(bots *all);
// Has one of the clients roll back now. False if none has a world.
bool bots_roll_back(bots *all);

// Applies an action if it makes sense now.
bool try_action(cluster *sim, const action *step);

#endif
