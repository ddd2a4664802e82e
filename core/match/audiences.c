// Which rows a client is to gain, lose or have changed. Only pages in which something changed are
// looked at, unless the client's sight changed.
#include "match/viewer.h"
#include "world/dyn_codec.h"

// One column of one client's update.
typedef struct visibility {
    rt_viewer *viewer;
    const rtk_game *game;
    const rt_type *type;
    uint32_t column;
    rt_column_view *view;
} visibility;

static rt_mask visible_rows(const visibility *self, uint32_t page) {
    const rt_viewer *viewer = self->viewer;
    rt_mask rows =
        self->type->restriction
            ? rt_rows_in_sight(&self->view->sight, self->game, self->type, viewer->after, page)
            : *rt_present(rt_page_at(viewer->after, self->column, page));
    if (rt_is_hidden_page(viewer->after->storage->columns, page)) {
        rt_mask_keep(&rows, rt_seen_entities(&viewer->handles, page));
    } else if (!self->type->restriction) {
        return (rt_mask){{0}};
    }
    rtk_entity controlled = viewer->seat.entity;
    if (self->type->info.audience == RTK_AUDIENCE_CONTROLLER && controlled.generation &&
        controlled.slot / RT_PAGE_ROWS == page) {
        rt_mask_clear(&rows, controlled.slot % RT_PAGE_ROWS); // blocks of owner state have it
    }
    return rows;
}

static void mark_changed(const visibility *self, uint32_t page, rt_mask kept, rt_mask *changed) {
    const rt_page *was = rt_page_at(self->viewer->before, self->column, page);
    const rt_page *is = rt_page_at(self->viewer->after, self->column, page);
    size_t size = self->type->size;
    for (uint32_t row; was && is && was != is && rt_mask_take(&kept, &row);) {
        if (memcmp(was->rows + row * size, is->rows + row * size, size) != 0) {
            rt_mask_set(changed, row);
            self->view->has_changed_rows = true;
        }
    }
}

// A page may be examined only once in a tick.
static void examine_page(const visibility *self, uint32_t page) {
    rt_viewer *viewer = self->viewer;
    rt_mask visible = visible_rows(self, page);
    if ((page >= RT_COUNT(self->view->pages, rt_page_view) && !rt_mask_any(&visible)) ||
        !rt_buffer_reach(&self->view->pages, (page + 1) * sizeof(rt_page_view))) {
        return;
    }
    rt_page_view *view = &RT_ITEMS(self->view->pages, rt_page_view)[page];
    rt_mask kept = view->held;
    rt_mask_keep(&kept, &visible);
    // When a slot is reused, the client drops the old entity's rows by itself, so even equal rows
    // must be resent.
    if (self->type->role == RTK_ROLE_COMPONENT) {
        rt_keep_same_entities(viewer->before, viewer->after, page, &kept);
    }
    rt_mask erased = view->held;
    rt_mask_drop(&erased, &kept);
    for (uint32_t row; rt_mask_take(&erased, &row);) {
        rt_erase_row(&viewer->held.rows, self->column,
                     rt_client_slot(viewer, page * RT_PAGE_ROWS + row));
    }
    view->held = visible;
    rt_mask_drop(&visible, &kept);
    for (uint32_t row; rt_mask_take(&visible, &row);) {
        rt_row_ref added = {self->column, page * RT_PAGE_ROWS + row};
        rt_put_bytes(&viewer->whole_rows, &added, sizeof added);
    }
    rt_mask_keep(&view->changed, &kept);
    mark_changed(self, page, kept, &view->changed);
}

// Examines the pages with new hidden entities that lie before `page`, and passes one that is it.
static void examine_new_pages(const visibility *self, uint32_t *next, uint32_t page) {
    const rt_buffer *pages = &self->viewer->handles.new_pages;
    for (; *next < RT_COUNT(*pages, uint32_t) && RT_ITEMS(*pages, uint32_t)[*next] <= page;
         ++*next) {
        if (RT_ITEMS(*pages, uint32_t)[*next] != page) {
            examine_page(self, RT_ITEMS(*pages, uint32_t)[*next]);
        }
    }
}

static void examine_column(const visibility *self) {
    const rt_viewer *viewer = self->viewer;
    if (self->view->sight.digest != self->view->earlier_sight.digest) {
        uint32_t held = RT_COUNT(self->view->pages, rt_page_view);
        uint32_t pages = rt_page_limit(viewer->after, self->column);
        for (uint32_t page = 0; page < pages || page < held; page++) {
            examine_page(self, page);
        }
        return;
    }
    uint16_t columns[RT_DECIDING_COLUMNS];
    rt_deciding_columns(self->game, self->type, columns);
    rt_changed_pages changed = self->type->restriction ? (rt_changed_pages){0} : rt_hidden_pages();
    uint32_t next_new = 0;
    while (rt_next_changed_page(viewer->before, viewer->after, columns, RT_DECIDING_COLUMNS,
                                &changed)) {
        examine_new_pages(self, &next_new, changed.page);
        examine_page(self, changed.page);
    }
    examine_new_pages(self, &next_new, RT_MAX_PAGES);
}

// ---- Changed rows

static bool has_snapped(const rt_viewer *viewer, uint32_t slot) {
    const rt_snap_row *was = rt_row(viewer->before, RT_COLUMN_SNAPS, slot);
    const rt_snap_row *is = rt_row(viewer->after, RT_COLUMN_SNAPS, slot);
    return is && (!was || was->count != is->count);
}

// A player's predictions start from the confirmed rows, so those of its own entities must be exact.
static bool may_wait(const visibility *self, uint32_t slot) {
    const rt_viewer *viewer = self->viewer;
    const rtk_self *seat = &viewer->seat;
    if (!self->type->info.priority || self->type->role != RTK_ROLE_COMPONENT) {
        return self->type->info.priority && !self->type->info.predicted;
    }
    bool is_own = self->type->info.predicted && seat->player.number &&
                  ((seat->entity.generation && seat->entity.slot == slot) ||
                   rtk_same_player(rt_owner_at(self->game, viewer->after, slot), seat->player));
    return !is_own && !has_snapped(viewer, slot);
}

static const void *row_for_client(rt_viewer *viewer, uint32_t column, uint32_t slot) {
    return rt_translated(viewer->ecs, viewer->after->storage->columns->types[column],
                         rt_row(viewer->after, column, slot), rt_client_handle, viewer);
}

// False if the client turns out to have the value, or is to be sent it whole.
static bool list_if_due(const visibility *self, uint32_t slot) {
    rt_viewer *viewer = self->viewer;
    rt_due_row due = {RT_CANT_WAIT, self->column, slot, rt_client_slot(viewer, slot)};
    const void *held = rt_row(&viewer->held.rows, self->column, due.client_slot);
    if (!held) {
        return false;
    }
    if (may_wait(self, slot)) {
        const rt_row_history *history = rt_history_of(&viewer->held, self->column, due.client_slot);
        uint32_t waited = history ? viewer->request->after->tick - history->tick : 0;
        if (waited < self->type->info.send_interval_ticks) {
            return true;
        }
        due.urgency = waited * self->type->info.priority;
    }
    if (rt_same_value(self->type, held, row_for_client(viewer, self->column, slot),
                      &viewer->ecs->storage.scratch)) {
        return false;
    }
    if (!rt_is_coded(viewer->after->storage->columns, self->column)) {
        rt_put_bytes(&viewer->whole_rows, &(rt_row_ref){self->column, slot}, sizeof(rt_row_ref));
        return false;
    }
    rt_put_bytes(&viewer->due_rows, &due, sizeof due);
    return true;
}

static void list_due_rows(const visibility *self) {
    // A row that refers to a hidden entity changes for the client as that entity comes and goes.
    bool all_may_differ = self->type->has_entity && rt_handles_changed(&self->viewer->handles);
    if (!self->view->has_changed_rows && !all_may_differ) {
        return;
    }
    self->view->has_changed_rows = false;
    for (uint32_t page = 0; page < RT_COUNT(self->view->pages, rt_page_view); page++) {
        rt_page_view *view = &RT_ITEMS(self->view->pages, rt_page_view)[page];
        rt_mask rows = all_may_differ ? view->held : view->changed;
        view->changed = (rt_mask){{0}};
        for (uint32_t row; rt_mask_take(&rows, &row);) {
            if (list_if_due(self, page * RT_PAGE_ROWS + row)) {
                rt_mask_set(&view->changed, row);
                self->view->has_changed_rows = true;
            }
        }
    }
}

// The client counts only the jumps of a hidden entity that it has seen.
static void list_snaps(rt_viewer *viewer) {
    rt_changed_pages changed = rt_hidden_pages();
    while (rt_next_changed_in(viewer->before, viewer->after, RT_COLUMN_SNAPS, &changed)) {
        rt_mask rows = *rt_seen_entities(&viewer->handles, changed.page);
        for (uint32_t row; rt_mask_take(&rows, &row);) {
            rt_row_ref snap = {RT_COLUMN_SNAPS, changed.page * RT_PAGE_ROWS + row};
            const rtk_entity *entity = rt_row(viewer->after, RT_COLUMN_ENTITIES, snap.slot);
            if (has_snapped(viewer, snap.slot) &&
                rt_client_handle(viewer, *entity).born != viewer->request->after->tick) {
                rt_put_bytes(&viewer->whole_rows, &snap, sizeof snap);
            }
        }
    }
}

static bool may_send(const visibility *self) {
    const rt_restriction *restriction = self->type->restriction;
    if (!restriction) {
        return self->game->info.hides_entities && !rt_is_restricted(self->type) &&
               self->type->role == RTK_ROLE_COMPONENT;
    }
    rtk_audience audience = restriction->desc.audience;
    return (audience != RTK_AUDIENCE_SERVER && audience != RTK_AUDIENCE_CONTROLLER) ||
           restriction->desc.open_to || restriction->desc.shared_by || self->view->pages.size;
}

void rt_find_row_changes(rt_viewer *viewer) {
    const rt_columns *columns = viewer->after->storage->columns;
    for (uint32_t column = RT_FIRST_GAME_COLUMN; column < columns->count; column++) {
        visibility self = {viewer, viewer->ecs->match.game, columns->types[column], column,
                           &viewer->columns[column]};
        if (may_send(&self) && !viewer->ecs->match.memory.exhausted) {
            examine_column(&self);
            list_due_rows(&self);
        }
    }
    if (columns->hidden_scenes && viewer->request->before && !viewer->ecs->match.memory.exhausted) {
        list_snaps(viewer);
    }
}

// ---- Holding them

static void hold_row(rt_viewer *viewer, uint32_t column, uint32_t slot, uint32_t client_slot) {
    const rt_snap_row *snap = rt_row(&viewer->held.rows, RT_COLUMN_SNAPS, client_slot);
    rt_set_row(&viewer->held.rows, column, client_slot,
               column == RT_COLUMN_SNAPS ? &(rt_snap_row){snap ? snap->count + 1 : 1}
                                         : row_for_client(viewer, column, slot));
}

uint32_t rt_hold_due_rows(rt_viewer *viewer) {
    const rtk_match *match = &viewer->ecs->match;
    rt_due_row *rows = RT_ITEMS(viewer->due_rows, rt_due_row);
    uint32_t count = RT_COUNT(viewer->due_rows, rt_due_row);
    uint32_t chosen = viewer->request->allowance
                          ? rt_choose_rows(&viewer->budget, viewer->request->allowance,
                                           match->game->info.tick_rate, rows, count)
                          : count;
    for (const rt_due_row *due = rows; chosen && due < rows + chosen; due++) {
        hold_row(viewer, due->column, due->slot, due->client_slot);
        rt_page_view *pages = RT_ITEMS(viewer->columns[due->column].pages, rt_page_view);
        rt_mask_clear(&pages[due->slot / RT_PAGE_ROWS].changed, due->slot % RT_PAGE_ROWS);
    }
    if (chosen < count) {
        RT_NOTE(&match->notifier, RTK_NOTE_OVER_BUDGET, .number = viewer->request->identity,
                .player = viewer->request->slot);
    }
    viewer->due_rows.size = 0;
    return chosen;
}

void rt_hold_whole_rows(rt_viewer *viewer) {
    for (uint32_t i = 0; i < RT_COUNT(viewer->whole_rows, rt_row_ref); i++) {
        rt_row_ref row = RT_ITEMS(viewer->whole_rows, rt_row_ref)[i];
        hold_row(viewer, row.column, row.slot, rt_client_slot(viewer, row.slot));
    }
    viewer->whole_rows.size = 0;
}
