// A hunt: a run with no script, in which the seed decides everything.
#ifndef RETICK_SEARCH_HUNT_H
#define RETICK_SEARCH_HUNT_H

#include "cluster/cluster.h"
#include "search/setting.h"

// Makes the run for options->seed, and fails as cluster_create does, or if the game can't start or
// doesn't allow the limits. Unless `made` is NULL it gets the run's plan, for the caller to clear.
bool hunt_run(sandbox_image *image, const run_options *options, const hunt_limits *limits,
              outcome *result, plan *made, char **error);

#endif
