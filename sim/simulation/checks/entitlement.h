// The rules of audiences, worked out from a server's world with none of the runtime's code.
#ifndef RETICK_CHECKS_ENTITLEMENT_H
#define RETICK_CHECKS_ENTITLEMENT_H

#include "base/memory.h"

#include <retick/authority.h>
#include <retick/inspect.h>

typedef struct grid_cell {
    double at[3];
    size_t axes; // 0 without a position
} grid_cell;

// All about a row that decides who may see it.
typedef struct exposure {
    const rtk_type_info *info;
    rtk_entity entity;
    rtk_player owner;
    uint64_t roles;
    grid_cell cell;
} exposure;

// Nobody for an entity with no owner.
rtk_player owner_of(const rtk_world *world, rtk_entity entity);
// The entity must have the row.
exposure exposure_of(const rtk_world *world, const rtk_type_info *info, rtk_entity entity);
bool hides_its_entity(const rtk_type_info *info);
// The hidden entity itself, or the scene with which it is seen, or no entity.
rtk_entity seen_with(const rtk_world *world, rtk_entity entity);

// What one client may see at the end of a tick. The caller sets the first two members.
typedef struct sight {
    const rtk_world *world;
    rtk_self seat;
    ARRAY_OF(struct type_sight *) types;
} sight;

bool sight_includes(sight *self, const exposure *row);
// These are about the sight's own world. The first takes no account of hidden entities.
bool sight_has_row(sight *self, const rtk_type_info *info, rtk_entity entity);
bool sight_has_hidden_entity(sight *self, rtk_entity entity);
bool seat_controls(rtk_self seat, rtk_entity entity);
void sight_clear(sight *self);

#endif
