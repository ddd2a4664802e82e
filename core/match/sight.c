// The rules of audiences: what one client may see of one restricted type.
#include "match/sight.h"

#include "world/bytes.h"
#include "world/hash.h"

static uint32_t floor_of(double x) {
    int32_t whole = rtk_to_int32(x);
    return (uint32_t)whole - (x < whole && whole > INT32_MIN);
}

static uint32_t dimensions_of(const rt_restriction *near) {
    uint32_t own = rt_float_count(near->position.field->values.kind);
    uint32_t viewers = rt_float_count(near->viewer.field->values.kind);
    uint32_t fewer = own < viewers ? own : viewers;
    return fewer < 3 ? fewer : 3;
}

// A cell is packed into an rtk_entity, which is the map's key type.
static rt_exposure cell_of(const rt_restriction *near, rt_locator locator, const rt_store *world,
                           uint32_t slot) {
    const uint8_t *row = rt_row(world, locator.type->column[RT_MATCH], slot);
    uint32_t axes[3] = {0};
    for (uint32_t i = row ? dimensions_of(near) : 0; i-- > 0;) {
        const float *position = (const void *)(row + locator.field->offset);
        axes[i] = floor_of((double)position[i] / near->desc.cell_size);
    }
    return (rt_exposure){{axes[0], axes[1], axes[2], 0}, row != NULL};
}

rtk_player rt_owner_at(const rtk_game *game, const rt_store *world, uint32_t slot) {
    const rtk_owner *owner = rt_row(world, game->builtins.owner->column[RT_MATCH], slot);
    return owner ? owner->player : (rtk_player){0};
}

static bool includes(const rt_sight *sight, rtk_player player) {
    return player.number - 1 < RTK_MAX_PLAYERS && sight->players >> (player.number - 1) & 1;
}

// The coordinate below, itself or the one above, for `side` 0 to 2. The grid's ends don't touch.
static uint32_t neighbour(uint32_t coordinate, uint32_t side) {
    bool is_outside =
        (side == 0 && coordinate == (uint32_t)INT32_MIN) || (side == 2 && coordinate == INT32_MAX);
    return is_outside ? coordinate : coordinate + side - 1;
}

static void add_cells_around(rt_sight *sight, const rt_restriction *near, const rt_store *world,
                             uint32_t slot) {
    rt_exposure cell = cell_of(near, near->viewer, world, slot);
    rtk_entity home = cell.key;
    rtk_entity visited = {home.slot, home.generation, home.born, 1};
    if (!cell.exists || rt_idmap_find(&sight->keys, visited) ||
        !rt_idmap_add(&sight->keys, visited)) {
        return;
    }
    uint32_t dimensions = dimensions_of(near);
    uint32_t count = dimensions == 1 ? 3 : dimensions == 2 ? 9 : 27;
    for (uint32_t i = 0; i < count; i++) {
        rt_idmap_add(&sight->keys,
                     (rtk_entity){neighbour(home.slot, i % 3),
                                  count > 3 ? neighbour(home.generation, i / 3 % 3) : 0,
                                  count > 9 ? neighbour(home.born, i / 9) : 0, 0});
    }
    sight->digest += rt_hash(&home, sizeof home);
}

static void add_owned_viewers(rt_sight *sight, const rtk_game *game, const rt_restriction *near,
                              const rt_store *world) {
    rt_selection owned = {0};
    rt_selection_add(&owned, near->viewer.type->column[RT_MATCH], true);
    rt_selection_add(&owned, game->builtins.owner->column[RT_MATCH], true);
    rt_mask rows;
    for (uint32_t page = 0; rt_select_from_page(world, &owned, &page, &rows); page++) {
        for (uint32_t row; rt_mask_take(&rows, &row);) {
            uint32_t slot = page * RT_PAGE_ROWS + row;
            if (includes(sight, rt_owner_at(game, world, slot))) {
                add_cells_around(sight, near, world, slot);
            }
        }
    }
}

static void add_seat(rt_sight *sight, const rt_restriction *restriction, const rt_store *world,
                     rtk_self seat) {
    sight->players |= seat.player.number ? UINT64_C(1) << (seat.player.number - 1) : 0;
    sight->roles |= seat.roles;
    if (seat.entity.generation && restriction->desc.audience == RTK_AUDIENCE_NEAR) {
        add_cells_around(sight, restriction, world, seat.entity.slot);
    } else if (seat.entity.generation && restriction->desc.audience == RTK_AUDIENCE_CONTROLLER) {
        rt_idmap_add(&sight->keys, seat.entity);
        sight->digest += rt_hash_seeded(&seat.entity, sizeof seat.entity, seat.player.number);
    }
}

void rt_update_sight(rt_sight *sight, const rtk_game *game, const rt_type *type,
                     const rt_store *world, rtk_self seat) {
    const rt_restriction *restriction = type->restriction;
    rt_idmap_clear(&sight->keys);
    *sight = (rt_sight){.sees_all = seat.roles & restriction->desc.open_to, .keys = sight->keys};
    add_seat(sight, restriction, world, seat);
    uint32_t shared = sight->sees_all ? 0 : seat.roles & restriction->desc.shared_by;
    for (rtk_player other = {1}; shared && other.number <= game->info.max_players; other.number++) {
        rtk_self ally = rt_seat_in(world, game, other);
        if (ally.roles & shared && !rtk_same_player(other, seat.player)) {
            add_seat(sight, restriction, world, ally);
        }
    }
    if (restriction->desc.audience == RTK_AUDIENCE_NEAR && sight->players && !sight->sees_all) {
        add_owned_viewers(sight, game, restriction, world);
    }
    // Another version of the code may have other rules.
    uint64_t parts[] = {sight->digest, sight->players, sight->roles, game->info.version};
    sight->digest = rt_hash_seeded(parts, sizeof parts, sight->sees_all);
}

rt_exposure rt_exposure_of(const rtk_game *game, const rt_type *type, const rt_store *world,
                           uint32_t slot) {
    const rt_restriction *restriction = type->restriction;
    const rtk_field *own = restriction->roles.field;
    const uint8_t *row = own ? rt_row(world, type->column[RT_MATCH], slot) : NULL;
    const rtk_entity *entity;
    switch (restriction->desc.audience) {
    case RTK_AUDIENCE_OWNER:
        return (rt_exposure){{.slot = rt_owner_at(game, world, slot).number}, true};
    case RTK_AUDIENCE_ROLE:
        return (rt_exposure){{.slot = own ? (uint32_t)rt_load_uint(row + own->offset, own->size)
                                          : restriction->desc.roles},
                             true};
    case RTK_AUDIENCE_NEAR: return cell_of(restriction, restriction->position, world, slot);
    case RTK_AUDIENCE_CONTROLLER:
        entity = rt_row(world, RT_COLUMN_ENTITIES, slot);
        return (rt_exposure){entity ? *entity : (rtk_entity){0}, entity != NULL};
    default: return (rt_exposure){.exists = false};
    }
}

bool rt_is_in_sight(const rt_sight *sight, const rt_type *type, rt_exposure exposure) {
    if (sight->sees_all || !exposure.exists) {
        return sight->sees_all;
    }
    switch (type->info.audience) {
    case RTK_AUDIENCE_OWNER: return includes(sight, (rtk_player){exposure.key.slot});
    case RTK_AUDIENCE_ROLE: return sight->roles & exposure.key.slot;
    default: return rt_idmap_find(&sight->keys, exposure.key) != NULL;
    }
}

rt_mask rt_rows_in_sight(const rt_sight *sight, const rtk_game *game, const rt_type *type,
                         const rt_store *world, uint32_t page) {
    rt_mask rows = *rt_present(rt_page_at(world, type->column[RT_MATCH], page));
    if (sight->sees_all) {
        return rows;
    }
    rt_mask seen = {{0}};
    for (uint32_t row; (sight->players || sight->roles) && rt_mask_take(&rows, &row);) {
        if (rt_is_in_sight(sight, type,
                           rt_exposure_of(game, type, world, page * RT_PAGE_ROWS + row))) {
            rt_mask_set(&seen, row);
        }
    }
    return seen;
}

void rt_deciding_columns(const rtk_game *game, const rt_type *type,
                         uint16_t columns[RT_DECIDING_COLUMNS]) {
    const rt_type *third = type->info.audience == RTK_AUDIENCE_OWNER ? game->builtins.owner
                           : type->info.audience == RTK_AUDIENCE_NEAR
                               ? type->restriction->position.type
                               : type;
    columns[0] = type->column[RT_MATCH];
    columns[1] = RT_COLUMN_ENTITIES;
    columns[2] = third->column[RT_MATCH];
}
