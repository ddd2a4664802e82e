// A randomized run, as `retick check` makes them: it has no script, and its seed decides
// everything.
#ifndef RETICK_GENERATE_RANDOM_RUN_H
#define RETICK_GENERATE_RANDOM_RUN_H

#include "cluster/cluster.h"
#include "generate/run_profile.h"

// Makes the run for options->seed. Fails as cluster_create does, or if the game can't start or
// doesn't allow the limits. Unless `made` is NULL it gets the run's plan, for the caller to clear.
bool random_run(sandbox_image *image, const run_options *options, const run_limits *limits,
                outcome *result, plan *made, char **error);

#endif
