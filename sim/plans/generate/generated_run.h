// The frame around any run whose actions are generated as it goes: it sets the cluster up, calls
// back for the play itself, and then makes the final checks.
#ifndef RETICK_GENERATE_GENERATED_RUN_H
#define RETICK_GENERATE_GENERATED_RUN_H

#include "cluster/cluster.h"
#include "generate/follower.h"
#include "generate/random.h"

// How long to wait for machines to get into a match. If they never do, a check reports it.
#define JOIN_LIMIT_US (30000 * MILLISECOND_US)

typedef struct generated_run {
    cluster *sim;
    uint64_t seed;
    follower *follower;    // NULL unless the game has its own bot
    const char *successor; // the latest machine to have taken over as host, or NULL
} generated_run;

// Updates `successor`, which is the machine that newcomers must join.
void generated_run_track_host(generated_run *run);

// A run may be repeated on a fresh cluster, to find out whether a difference between two saves
// affects play. The callbacks are then called again.
typedef struct generated_run_desc {
    sandbox_image *image;
    // Returns NULL, or why the game can't start, for the caller to free. It may itself be NULL for
    // a game that faults while it is declared, as the cluster reports that.
    char *(*play)(const void *context, generated_run *run);
    const void *context;
    bool requires_input_effect; // adds a finding if the inputs had no lasting effect

    // The rest is optional.
    void (*on_start)(cluster *sim); // called with each fresh cluster
    bool *has_input_effect;         // set if the run gets far enough to find that out
    plan *steps;                    // replaced by the run's plan
} generated_run_desc;

// Fails as cluster_create does, or if the game can't start or its `bot` faults.
bool generated_run_execute(const generated_run_desc *desc, const run_options *options,
                           outcome *result, char **error);

#endif
