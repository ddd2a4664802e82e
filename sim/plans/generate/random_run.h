// A randomized run, as `retick check` makes them: it has no script, and its seed decides
// everything.
#ifndef RETICK_GENERATE_RANDOM_RUN_H
#define RETICK_GENERATE_RANDOM_RUN_H

#include "cluster/cluster.h"
#include "generate/run_profile.h"

typedef struct random_run_desc {
    sandbox_image *image;
    const run_options *options; // its seed decides the run
    run_limits limits;

    // The rest is optional.
    plan *steps;                    // replaced by the run's plan
    void (*on_start)(cluster *sim); // as in generated_run_desc
} random_run_desc;

// Fails as cluster_create does, or if the game can't start or doesn't allow the limits.
bool random_run(const random_run_desc *desc, outcome *result, char **error);

#endif
