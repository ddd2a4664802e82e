// Leaves a run's ignored fields out of comparisons, for an ECS game. The runtime's own hash still
// covers them, so clients still detect such a desync and request the server's world.
#ifndef RETICK_GAME_IGNORED_H
#define RETICK_GAME_IGNORED_H

#include "model/options.h"

#include <retick/inspect.h>

// Returns NULL, or which entry names no field of the game, for the caller to free.
char *ignored_check_names(const run_options *options, const rtk_game *game);
// Like rtk_world_hash, but equal for worlds that differ only in ignored fields.
uint64_t ignored_hash(const run_options *options, const rtk_world *world);
// Like rtk_world_diff, without the ignored fields.
void ignored_diff(const run_options *options, const rtk_world *left, const rtk_world *right,
                  bool (*each)(void *context, const rtk_difference *difference), void *context);
// Like rtk_world_each_field, without them.
void ignored_each_field(const run_options *options, const rtk_world *world,
                        bool (*each)(void *context, const rtk_difference *field), void *context);

#endif
