// Writes a shrunk plan to a scenario file, and runs the file to verify that it fails.
#ifndef RETICK_SHRINK_SHRUNK_SCENARIO_H
#define RETICK_SHRINK_SHRUNK_SCENARIO_H

#include "base/pool.h"
#include "model/options.h"
#include "model/plan.h"

typedef struct shrunk_scenario {
    const char *path; // its folder exists
    const char *name, *game_path;
    const run_options *options;
    const plan *steps;
    const finding *found; // of the original run
    uint64_t silence_limit_us;
} shrunk_scenario;

// Keeps the file, and fills the empty *result from its run, only if that run has the same failure.
// If the cause was known, it must be the same too.
pool_end shrunk_scenario_write(const shrunk_scenario *desc, outcome *result);

#endif
