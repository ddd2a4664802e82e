// Which restricted rows a player may see, and the delta from those that it holds. Only pages in
// which something changed are looked at, unless the player's own identity, roles or cells changed.
#include "match/viewer.h"
#include "world/delta.h"
#include "world/hash.h"

typedef struct visibility {
    rt_viewer *viewer;
    const rt_store *world;
    const rt_type *type;
    rtk_self self;
    uint32_t dimensions;
} visibility;

static uint32_t floor_of(double x) {
    int32_t whole = rtk_to_int32(x);
    return (uint32_t)whole - (x < whole && whole > INT32_MIN);
}

// A cell is packed into an rtk_entity, which is the map's key type. False if there is no position.
static bool cell_of(const visibility *self, rt_locator locator, uint32_t slot, rtk_entity *cell) {
    const uint8_t *row = rt_row(self->world, locator.type->column[RT_MATCH], slot);
    uint32_t axes[3] = {0};
    for (uint32_t i = 0; row && i < self->dimensions; i++) {
        const float *position = (const void *)(row + locator.field->offset);
        axes[i] = floor_of((double)position[i] / self->type->restriction->desc.cell_size);
    }
    *cell = (rtk_entity){axes[0], axes[1], axes[2], 0};
    return row != NULL;
}

static bool is_owned(const visibility *self, uint32_t slot) {
    const rtk_game *game = self->viewer->ecs->match.game;
    const rtk_owner *owner = rt_row(self->world, game->builtins.owner->column[RT_MATCH], slot);
    return owner && rtk_same_player(owner->player, self->self.player);
}

// The coordinate below, itself or the one above, for `side` 0 to 2. The grid's ends don't touch.
static uint32_t neighbour(uint32_t coordinate, uint32_t side) {
    bool is_outside =
        (side == 0 && coordinate == (uint32_t)INT32_MIN) || (side == 2 && coordinate == INT32_MAX);
    return is_outside ? coordinate : coordinate + side - 1;
}

// Adds the cells around a viewer. Returns what its own cell adds to their digest.
static uint64_t add_cells_around(const visibility *self, uint32_t slot) {
    rt_idmap *cells = &self->viewer->cells;
    rtk_entity home;
    if (!cell_of(self, self->type->restriction->viewer, slot, &home)) {
        return 0;
    }
    rtk_entity visited = {home.slot, home.generation, home.born, 1};
    if (rt_idmap_find(cells, visited) || !rt_idmap_add(cells, visited)) {
        return 0;
    }
    uint32_t count = self->dimensions == 1 ? 3 : self->dimensions == 2 ? 9 : 27;
    for (uint32_t i = 0; i < count; i++) {
        rt_idmap_add(cells, (rtk_entity){neighbour(home.slot, i % 3),
                                         count > 3 ? neighbour(home.generation, i / 3 % 3) : 0,
                                         count > 9 ? neighbour(home.born, i / 9) : 0, 0});
    }
    return rt_hash(&home, sizeof home);
}

static uint64_t gather_cells(visibility *self) {
    const rt_restriction *near = self->type->restriction;
    uint32_t own = rt_float_count(near->position.field->values.kind);
    uint32_t viewers = rt_float_count(near->viewer.field->values.kind);
    self->dimensions = own < viewers ? own : viewers;
    self->dimensions = self->dimensions < 3 ? self->dimensions : 3;
    rt_idmap_clear(&self->viewer->cells);
    if (!self->self.player.number) {
        return 0;
    }
    uint64_t digest =
        self->self.entity.generation ? add_cells_around(self, self->self.entity.slot) : 0;
    rt_selection owned = {0};
    rt_selection_add(&owned, near->viewer.type->column[RT_MATCH], true);
    rt_selection_add(&owned, self->viewer->ecs->match.game->builtins.owner->column[RT_MATCH], true);
    rt_mask rows;
    for (uint32_t page = 0; rt_select_from_page(self->world, &owned, &page, &rows); page++) {
        for (uint32_t row; rt_mask_take(&rows, &row);) {
            uint32_t slot = page * RT_PAGE_ROWS + row;
            digest += is_owned(self, slot) ? add_cells_around(self, slot) : 0;
        }
    }
    return digest;
}

static bool may_see(const visibility *self, uint32_t slot) {
    const rt_restriction *restriction = self->type->restriction;
    if (restriction->desc.audience == RTK_AUDIENCE_OWNER) {
        return is_owned(self, slot);
    }
    if (restriction->desc.audience == RTK_AUDIENCE_NEAR) {
        rtk_entity cell;
        return cell_of(self, restriction->position, slot, &cell) &&
               rt_idmap_find(&self->viewer->cells, cell);
    }
    const rtk_field *own = restriction->roles.field;
    const uint8_t *row = rt_row(self->world, self->type->column[RT_MATCH], slot);
    return self->self.roles &
           (own ? rt_load_uint(row + own->offset, own->size) : restriction->desc.roles);
}

static void write_page(const visibility *self, const rt_store *before, rt_column_view *view,
                       uint32_t page, rt_buffer *out) {
    uint16_t column = self->type->column[RT_MATCH];
    rt_mask visible = {{0}};
    rt_mask rows =
        *rt_present(self->self.player.number ? rt_page_at(self->world, column, page) : NULL);
    for (uint32_t row; rt_mask_take(&rows, &row);) {
        if (may_see(self, page * RT_PAGE_ROWS + row)) {
            rt_mask_set(&visible, row);
        }
    }
    if ((page >= RT_COUNT(view->held, rt_mask) && !rt_mask_any(&visible)) ||
        !rt_buffer_reach(&view->held, (page + 1) * sizeof(rt_mask))) {
        return;
    }
    rt_mask *held = &RT_ITEMS(view->held, rt_mask)[page];
    rt_mask erased = *held;
    rt_mask_drop(&erased, &visible);
    // When a slot is reused, the client drops the old entity's rows by itself, so even equal rows
    // must be resent.
    rt_mask kept = *held;
    if (self->type->role == RTK_ROLE_COMPONENT) {
        rt_keep_same_entities(before, self->world, page, &kept);
    }
    rt_write_page_delta(before, self->world, column, page, erased, visible, kept, out);
    *held = visible;
}

static void write_column(visibility *self, const rt_store *before, rt_column_view *view,
                         rt_buffer *out) {
    const rt_restriction *restriction = self->type->restriction;
    const rtk_self *was = &self->viewer->self;
    bool viewer_changed = was->player.number != self->self.player.number;
    uint16_t columns[] = {self->type->column[RT_MATCH], RT_COLUMN_ENTITIES, RT_COLUMN_ENTITIES};
    if (restriction->desc.audience == RTK_AUDIENCE_OWNER) {
        columns[2] = self->viewer->ecs->match.game->builtins.owner->column[RT_MATCH];
    } else if (restriction->desc.audience == RTK_AUDIENCE_ROLE) {
        viewer_changed |= was->roles != self->self.roles;
    } else {
        columns[2] = restriction->position.type->column[RT_MATCH];
        uint64_t digest = gather_cells(self);
        viewer_changed |= digest != view->cells_digest;
        view->cells_digest = digest;
    }
    if (viewer_changed) {
        uint32_t held = RT_COUNT(view->held, rt_mask);
        uint32_t pages = rt_page_limit(self->world, columns[0]);
        for (uint32_t page = 0; page < pages || page < held; page++) {
            write_page(self, before, view, page, out);
        }
        return;
    }
    rt_changed_pages changed = {0};
    while (rt_next_changed_page(before, self->world, columns, 3, &changed)) {
        write_page(self, before, view, changed.page, out);
    }
}

void rt_write_audience_rows(rt_viewer *viewer, const rt_store *before, const rt_store *after,
                            rtk_self now, rt_buffer *out) {
    const rt_columns *columns = after->storage->columns;
    for (uint32_t column = columns->public_count; column < columns->count; column++) {
        visibility self = {viewer, after, columns->types[column], now, 0};
        rtk_audience audience = self.type->info.audience;
        if (audience != RTK_AUDIENCE_SERVER && audience != RTK_AUDIENCE_CONTROLLER) {
            write_column(&self, before, &viewer->columns[column - columns->public_count], out);
        }
    }
}
