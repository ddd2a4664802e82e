// Evaluates each audience for one row and one client at a time.
#include "checks/entitlement.h"

#include "values/entity.h"

#include <math.h>
#include <retick/builtins.h>
#include <stdlib.h>
#include <string.h>

typedef struct type_sight {
    const rtk_type_info *info;
    ARRAY_OF(rtk_self) seats; // the client's own, and those that share their sight with it
    ARRAY_OF(grid_cell) viewers;
} type_sight;

static const rtk_field *field_marked(const rtk_world *world, const rtk_type *type, uint32_t flag) {
    const rtk_type_info *info = rtk_game_find_type(rtk_world_game(world), type->name);
    for (uint32_t i = 0; i < info->field_count; i++) {
        if (info->fields[i].flags & flag) {
            return &info->fields[i];
        }
    }
    return NULL;
}

rtk_player owner_of(const rtk_world *world, rtk_entity entity) {
    const rtk_owner *owner = rtk_world_get(world, entity, RTK_TYPE(rtk_owner));
    return owner ? owner->player : (rtk_player){0};
}

static grid_cell cell_of(const rtk_world *world, rtk_entity entity, const rtk_type *type,
                         float cell_size) {
    const uint8_t *row = rtk_world_get(world, entity, type);
    const rtk_field *position = field_marked(world, type, RTK_POSITION);
    grid_cell cell = {.axes = 0};
    for (; row && cell.axes < 3 && cell.axes < position->values.size / sizeof(float); cell.axes++) {
        float coordinate;
        memcpy(&coordinate, row + position->offset + cell.axes * sizeof(float), sizeof(float));
        double whole = floor((double)coordinate / cell_size);
        cell.at[cell.axes] = isnan(whole) ? 0 : fmin(fmax(whole, INT32_MIN), INT32_MAX);
    }
    return cell;
}

exposure exposure_of(const rtk_world *world, const rtk_type_info *info, rtk_entity entity) {
    const rtk_audience_desc *rule = info->restriction;
    exposure row = {.info = info, .entity = entity};
    if (info->audience == RTK_AUDIENCE_OWNER) {
        row.owner = owner_of(world, entity);
    } else if (info->audience == RTK_AUDIENCE_NEAR) {
        row.cell = cell_of(world, entity, rule->position, rule->cell_size);
    } else if (info->audience == RTK_AUDIENCE_ROLE) {
        const rtk_field *own = rule->roles ? NULL : field_marked(world, info->type, RTK_ROLES);
        row.roles = rule->roles;
        if (own) {
            const uint8_t *value = rtk_world_get(world, entity, info->type);
            memcpy(&row.roles, value + own->offset, own->size);
        }
    }
    return row;
}

bool hides_its_entity(const rtk_type_info *info) {
    return info->restriction && info->restriction->hides_entity;
}

// The first field of that bookkeeping is the scene's slot plus one.
static rtk_entity scene_of(const rtk_world *world, rtk_entity entity) {
    const rtk_type_info *links = rtk_game_find_type(rtk_world_game(world), "rtk_hidden_scenes");
    const uint32_t *link = rtk_world_get(world, entity, links->type);
    return link && *link ? rtk_world_at(world, *link - 1) : (rtk_entity){0};
}

rtk_entity seen_with(const rtk_world *world, rtk_entity entity) {
    const rtk_game *game = rtk_world_game(world);
    for (int depth = 0; rtk_game_hides(game, entity) && depth <= RTK_MAX_HIDDEN_SCENE_DEPTH;
         depth++) {
        const rtk_type_info *info;
        for (uint32_t i = 0; (info = rtk_game_type(game, i)); i++) {
            if (hides_its_entity(info) && rtk_world_get(world, entity, info->type)) {
                return entity;
            }
        }
        entity = scene_of(world, entity);
    }
    return (rtk_entity){0};
}

// ---- Sight

bool seat_controls(rtk_self seat, rtk_entity entity) {
    return is_entity(entity) && rtk_same_entity(seat.entity, entity);
}

static bool has_player(const type_sight *self, rtk_player player) {
    for (size_t i = 0; player.number && i < self->seats.count; i++) {
        if (rtk_same_player(self->seats.items[i].player, player)) {
            return true;
        }
    }
    return false;
}

static bool has_controller(const type_sight *self, rtk_entity entity) {
    for (size_t i = 0; i < self->seats.count; i++) {
        if (seat_controls(self->seats.items[i], entity)) {
            return true;
        }
    }
    return false;
}

static bool has_role(const type_sight *self, uint64_t roles) {
    for (size_t i = 0; i < self->seats.count; i++) {
        if (self->seats.items[i].roles & roles) {
            return true;
        }
    }
    return false;
}

static bool has_viewer_near(const type_sight *self, const grid_cell *here) {
    for (size_t i = 0; here->axes && i < self->viewers.count; i++) {
        const grid_cell *there = &self->viewers.items[i];
        bool touches = true;
        for (size_t axis = 0; axis < here->axes && axis < there->axes; axis++) {
            touches = touches && fabs(here->at[axis] - there->at[axis]) <= 1;
        }
        if (touches) {
            return true;
        }
    }
    return false;
}

static const type_sight *sight_for(sight *self, const rtk_type_info *info) {
    for (size_t i = 0; i < self->types.count; i++) {
        if (self->types.items[i]->info == info) {
            return self->types.items[i];
        }
    }
    const rtk_audience_desc *rule = info->restriction;
    type_sight *added = *ARRAY_PUSH(&self->types) = must_allocate(1, sizeof *added);
    added->info = info;
    *ARRAY_PUSH(&added->seats) = self->seat;
    uint32_t shared = self->seat.roles & rule->shared_by;
    for (rtk_player other = {1}; shared && other.number <= RTK_MAX_PLAYERS; other.number++) {
        if (rtk_world_players(self->world) >> (other.number - 1) & 1 &&
            rtk_world_seat(self->world, other).roles & shared) {
            *ARRAY_PUSH(&added->seats) = rtk_world_seat(self->world, other);
        }
    }
    for (rtk_entity entity = {0}; info->audience == RTK_AUDIENCE_NEAR &&
                                  rtk_world_next(self->world, rule->viewer, &entity);) {
        if (has_player(added, owner_of(self->world, entity)) || has_controller(added, entity)) {
            *ARRAY_PUSH(&added->viewers) =
                cell_of(self->world, entity, rule->viewer, rule->cell_size);
        }
    }
    return added;
}

bool sight_includes(sight *self, const exposure *row) {
    const rtk_type_info *info = row->info;
    if (!info->restriction) {
        return info->audience == RTK_AUDIENCE_ALL;
    }
    if (self->seat.roles & info->restriction->open_to) {
        return true;
    }
    switch (info->audience) {
    case RTK_AUDIENCE_OWNER: return has_player(sight_for(self, info), row->owner);
    case RTK_AUDIENCE_ROLE: return has_role(sight_for(self, info), row->roles);
    case RTK_AUDIENCE_NEAR: return has_viewer_near(sight_for(self, info), &row->cell);
    case RTK_AUDIENCE_CONTROLLER: return has_controller(sight_for(self, info), row->entity);
    default: return false;
    }
}

bool sight_has_row(sight *self, const rtk_type_info *info, rtk_entity entity) {
    if (!rtk_world_get(self->world, entity, info->type)) {
        return false;
    }
    exposure row = exposure_of(self->world, info, entity);
    return sight_includes(self, &row);
}

bool sight_has_hidden_entity(sight *self, rtk_entity entity) {
    if (!is_entity(entity) || !rtk_same_entity(rtk_world_at(self->world, entity.slot), entity)) {
        return false;
    }
    rtk_entity scene = seen_with(self->world, entity);
    bool sees = seat_controls(self->seat, entity) || seat_controls(self->seat, scene);
    const rtk_type_info *info;
    for (uint32_t i = 0; !sees && (info = rtk_game_type(rtk_world_game(self->world), i)); i++) {
        sees = hides_its_entity(info) && sight_has_row(self, info, scene);
    }
    return sees;
}

void sight_clear(sight *self) {
    for (size_t i = 0; i < self->types.count; i++) {
        free(self->types.items[i]->seats.items);
        free(self->types.items[i]->viewers.items);
        free(self->types.items[i]);
    }
    free(self->types.items);
}
