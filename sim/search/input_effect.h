// Whether the players of a match made any lasting difference to it. If not, nothing was tested: the
// game may have sat on its title screen, however many frames it counted.
#ifndef RETICK_SEARCH_INPUT_EFFECT_H
#define RETICK_SEARCH_INPUT_EFFECT_H

#include "checks/game_copy.h"
#include "cluster/cluster.h"

typedef struct input_effect input_effect;

// Records what the cluster's first machine settles as a server. Call it before that hosts.
input_effect *input_effect_watch(cluster *sim, const game_source *source);
// Before the cluster is destroyed. NULL is allowed.
void input_effect_destroy(input_effect *effect);

// Plays the match again with its own inputs and commands, and with others. False if that never
// leads to other events or another state, but for copies of the latest inputs. In a game that takes
// neither, it is enough that the state changes at all.
bool input_effect_is_lasting(const input_effect *effect);

// The finding for a run in which it isn't.
finding input_effect_finding(bool is_adapter);
// Whether that is the outcome's finding.
bool input_effect_was_lacking(const outcome *result);

#endif
