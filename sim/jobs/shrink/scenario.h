// Writes a plan as a Lua scenario.
#ifndef RETICK_SHRINK_SCENARIO_H
#define RETICK_SHRINK_SCENARIO_H

#include "model/options.h"
#include "model/plan.h"
#include "shrink/entity_lookup.h"

#include <retick/inspect.h>
#include <stdio.h>

// How the script waits after a join. Only the last way repeats the plan exactly, but the others
// keep working if the time that joining takes changes.
typedef enum join_wait {
    JOIN_WAIT_UNTIL_PLAYING,
    JOIN_WAIT_UNTIL_PLAYING_AND_PLANNED,
    JOIN_WAIT_AS_PLANNED, // but the last wait is still rounded up
    JOIN_WAIT_EXACTLY,    // for a finding that comes while the machines converge at the end
    JOIN_WAIT_COUNT
} join_wait;

// One list of the scenario option `requires`.
typedef struct requirement {
    const char *key;
    const char *const *names;
    size_t count;
} requirement;

typedef struct scenario_desc {
    const char *name;
    const char *game_name; // as the scenario is to name it
    const rtk_game *game;
    const run_options *options; // but for the seed, which is the plan's
    const plan *steps;          // one that shrink_plan has left, or that a cluster has recorded
    join_wait waits;
    const entity_lookups *entities; // of this plan
    // These are written on one line, so that adding them changes no line numbers.
    const requirement *required;
    size_t required_count;
} scenario_desc;

void scenario_write(FILE *out, const scenario_desc *desc);

#endif
