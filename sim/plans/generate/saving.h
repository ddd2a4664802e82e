// Stopping a match and hosting it again from a save, in random play.
#ifndef RETICK_GENERATE_SAVING_H
#define RETICK_GENERATE_SAVING_H

#include "cluster/cluster.h"

// The server saves, stops and hosts from the save, and all its clients rejoin, at one instant.
// Returns false, having done nothing, unless the server hosts the match itself.
bool save_and_host_again(cluster *sim, rtk_random *random);

#endif
