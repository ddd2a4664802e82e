// Works out how a script can find each entity that a plan refers to, by the entity's components.
// Its id would be fragile, because that depends on the tick and the values that it was spawned
// with.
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

// Plays the plan as cluster_play does. Returns a set of bits, one chosen by the hash of each entity
// that an action referred to before any world had it.
uint64_t play_and_find_early_references(cluster *sim, const plan *steps, bool *applied);

// The type of the action's data, if it takes an input or a command that the game has; or NULL.
const rtk_type_info *action_data_type(const rtk_game *game, const action *step);

#endif
