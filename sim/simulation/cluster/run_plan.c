// Runs a whole plan on a cluster.
#include "cluster/internal.h"
#include "savediff/savediff.h"

#include <stdlib.h>

void cluster_play(cluster *sim, const plan *steps, bool *applied) {
    for (size_t i = 0; i < steps->required_states.count; i++) {
        cluster_require(sim, steps->required_states.items[i]);
    }
    for (size_t i = 0; i < steps->expected.count; i++) {
        cluster_expect(sim, &steps->expected.items[i]);
    }
    for (size_t i = 0; i < steps->actions.count; i++) {
        const action *step = &steps->actions.items[i];
        char *problem = NULL;
        bool done = cluster_run_until(sim, step->at_us) && cluster_apply(sim, step, &problem);
        if (problem) {
            outcome_warn(sim->result, "skipped action %zu of the plan: %s", i + 1, problem);
            free(problem);
        }
        if (applied) {
            applied[i] = done;
        }
    }
    cluster_run_until(sim, steps->end_us);
    cluster_finish(sim);
}

typedef struct planned_run {
    sandbox_image *image;
    const plan *steps;
} planned_run;

static bool attempt_plan(void *context, const run_options *options, outcome *result, char **error) {
    const planned_run *run = context;
    cluster *sim = cluster_create(run->image, options, result, error);
    if (!sim) {
        return false;
    }
    cluster_play(sim, run->steps, NULL);
    cluster_destroy(sim);
    return true;
}

bool cluster_run_plan(sandbox_image *image, const run_options *options, const plan *steps,
                      outcome *result, char **error) {
    run_options seeded = *options;
    seeded.seed = steps->seed;
    return savediff_run(attempt_plan, &(planned_run){image, steps}, &seeded, result, error);
}
