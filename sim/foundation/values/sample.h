// Samples random inputs and commands, for bots.
#ifndef RETICK_VALUES_SAMPLE_H
#define RETICK_VALUES_SAMPLE_H

#include <retick/inspect.h>

// Overwrites a valid value with a random one, whose entities are those of `world`, or none if that
// is NULL. Numbers stay within their range, with its ends and zero favoured.
void sample_value(const rtk_game *game, const rtk_type *type, const rtk_world *world,
                  rtk_random *random, void *value);
// The same with only those entities of the predicted world that the confirmed one lacks.
void sample_order(const rtk_type *type, const rtk_world *predicted, const rtk_world *confirmed,
                  rtk_random *random, void *value);

#endif
