// Works out how a script can find each entity that a plan names, by what the entity is. Its id
// won't do, as that changes with the tick and the values that it is spawned with.
#ifndef RETICK_SHRINK_ENTITY_LOOKUP_H
#define RETICK_SHRINK_ENTITY_LOOKUP_H

#include "cluster/cluster.h"

// The arguments of an expect.entity, and when to call it.
typedef struct entity_lookup {
    rtk_entity entity;
    size_t first_use, before_action; // indices of the plan's actions
    uint64_t at_us;
    char *machine; // whose world to look in; NULL for the server's
    rtk_which_world which;
    char *pattern; // Lua source; NULL if no world had the entity before its first use
    uint32_t nth;
} entity_lookup;

// In order of time. It owns its text.
typedef ARRAY_OF(entity_lookup) entity_lookups;

// Plays as much of the plan as it needs, on a fresh cluster that has the plan's seed.
entity_lookups entity_lookups_make(cluster *sim, const plan *steps);
void entity_lookups_clear(entity_lookups *lookups);

// As cluster_play. Returns a bit, chosen by its hash, for each entity that an action named before
// any world had it.
uint64_t play_and_find_unborn(cluster *sim, const plan *steps, bool *applied);

// The type of the action's data, if it takes an input or a command that the game has; or NULL.
const rtk_type_info *action_data_type(const rtk_game *game, const action *step);

#endif
