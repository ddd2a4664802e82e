// Whether the players of a match made any lasting difference to it. If not, nothing was tested: the
// game may have sat on its title screen, however many frames it counted.
#ifndef RETICK_GENERATE_INPUT_EFFECT_H
#define RETICK_GENERATE_INPUT_EFFECT_H

#include "cluster/cluster.h"
#include "game/game_copy.h"

typedef struct input_effect input_effect;

// Records what the cluster's first machine settles as a server. Call it before that hosts.
input_effect *input_effect_watch(cluster *sim, const game_source *source);
// Before the cluster is destroyed. NULL is allowed.
void input_effect_destroy(input_effect *effect);

// Plays the match again with its own inputs and commands, and with others. False if that never
// leads to other events or another state, but for copies of the latest inputs. In a game that takes
// neither, it is enough that the state changes at all.
bool input_effect_is_lasting(const input_effect *effect);

// Runs a plan as cluster_run_plan does, and adds the finding below if its inputs have no effect.
bool input_effect_run_plan(sandbox_image *image, const run_options *options, const plan *steps,
                           outcome *result, char **error);

// The finding for a run in which they have none.
finding input_effect_finding(bool is_adapter);
// Whether this is that finding.
bool is_input_effect_finding(const finding *found);

#endif
