// The rules of audiences: what one client may see of one restricted type.
#ifndef RETICK_MATCH_SIGHT_H
#define RETICK_MATCH_SIGHT_H

#include "match/authority.h"
#include "world/idmap.h"

// The client's own sight, together with that of the players who share theirs with it.
typedef struct rt_sight {
    bool sees_all;
    uint64_t players;
    uint32_t roles;
    rt_idmap keys;   // the cells around their viewers, or the entities that they control
    uint64_t digest; // of all this
} rt_sight;

// What decides who sees a row: its owner, its roles, its cell or its entity.
typedef struct rt_exposure {
    rtk_entity key;
    bool exists; // not for a row with no owner or no position
} rt_exposure;

// `seat` has no player for a spectator.
void rt_update_sight(rt_sight *sight, const rtk_game *game, const rt_type *type,
                     const rt_store *world, rtk_self seat);
// The row must be present.
rt_exposure rt_exposure_of(const rtk_game *game, const rt_type *type, const rt_store *world,
                           uint32_t slot);
bool rt_is_in_sight(const rt_sight *sight, const rt_type *type, rt_exposure exposure);
// The rows of the type's page that are in sight.
rt_mask rt_rows_in_sight(const rt_sight *sight, const rtk_game *game, const rt_type *type,
                         const rt_store *world, uint32_t page);

// While a sight stays the same, a row can enter or leave it only by a change in these columns.
enum {
    RT_DECIDING_COLUMNS = 3
};
void rt_deciding_columns(const rtk_game *game, const rt_type *type,
                         uint16_t columns[RT_DECIDING_COLUMNS]);

// The player that an entity belongs to, or nobody.
rtk_player rt_owner_at(const rtk_game *game, const rt_store *world, uint32_t slot);

#endif
