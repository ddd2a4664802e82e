// Checks that the players' inputs had a lasting effect on a match. If they had none, nothing was
// tested: the game may have stayed on its title screen, however many frames it counted.
#ifndef RETICK_GENERATE_INPUT_EFFECT_H
#define RETICK_GENERATE_INPUT_EFFECT_H

#include "cluster/cluster.h"
#include "game/game_copy.h"

typedef struct input_effect input_effect;

// Records the ticks that the cluster's first machine settles. Call it before that machine hosts.
input_effect *input_effect_watch(cluster *sim, const game_source *source);
// Call it before the cluster is destroyed. NULL is allowed.
void input_effect_destroy(input_effect *effect);

// Replays the match with its own inputs and commands, and with others. False if the events and the
// state are always the same, apart from stored copies of the latest inputs. In a game that has no
// inputs or commands, it is enough that the state changes at all.
bool input_effect_is_lasting(const input_effect *effect);

// Runs a plan as cluster_run_plan does, and adds the finding below if its inputs have no effect.
bool input_effect_run_plan(sandbox_image *image, const run_options *options, const plan *steps,
                           outcome *result, char **error);

// The finding for a run whose inputs had no effect.
finding input_effect_finding(bool is_adapter);
bool is_input_effect_finding(const finding *found);

#endif
