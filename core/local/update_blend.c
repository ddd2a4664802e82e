// Moves views smoothly through the updates of rows that aren't sent on every tick. Each update
// starts a blend from what views last saw, which lasts somewhat longer than the gap to the next. So
// a steady movement is seen as steady, even if an update comes a little late.
#include "local/call.h"
#include "match/sight.h"

#define KEPT_DRIFT 0.85F

enum {
    SHORTEST_MARGIN_TICKS = 3
};

static uint32_t column_count(const rt_local *local) {
    return local->updates ? local->predicted.columns->count : 0;
}

void rt_update_blends_init(rt_local *local) {
    const rt_columns *columns = local->predicted.columns;
    rt_memory *memory = rt_local_memory(local);
    bool is_needed = local->game->info.send_budget && local->offsets;
    local->updates = is_needed ? rt_alloc(memory, columns->count * sizeof(rt_idmap)) : NULL;
    for (uint32_t i = 0; i < column_count(local); i++) {
        local->updates[i] =
            rt_idmap_of(memory, sizeof(rt_update_blend) + 2 * rt_aligned(columns->types[i]->size));
    }
}

// A game's own blend function may read the containers of both values.
static void release_values(rt_local *local, const rt_type *type, const rt_update_blend *blend) {
    rt_release_value(rt_local_heap(local), type, rt_blend_start(blend));
    rt_release_value(rt_local_heap(local), type, rt_blend_end(blend, type->size));
}

static void drop_blend(rt_local *local, uint32_t column, rtk_entity holder) {
    const rt_update_blend *blend = rt_idmap_find(&local->updates[column], holder);
    if (blend) {
        release_values(local, local->predicted.columns->types[column], blend);
        rt_idmap_remove(&local->updates[column], holder);
    }
}

void rt_update_blends_clear(rt_local *local) {
    for (uint32_t i = 0; i < column_count(local); i++) {
        for (uint32_t entry = 0; entry < local->updates[i].count; entry++) {
            release_values(local, local->predicted.columns->types[i],
                           rt_idmap_at(&local->updates[i], entry));
        }
        rt_idmap_free(&local->updates[i]);
    }
}

void rt_update_blends_free(rt_local *local) {
    rt_free(rt_local_memory(local), local->updates, column_count(local) * sizeof(rt_idmap));
}

// Such a row never waits, and views show its prediction.
static bool is_predicted_here(const rt_local *local, const rt_type *type, rtk_entity holder) {
    const rt_store *world = rt_store_of(local->shown.confirmed);
    const rtk_self *self = rt_row(world, local->game->builtins.self->column[RT_MATCH], 0);
    if (!type->info.predicted || !holder.generation) {
        return type->info.predicted;
    }
    return self && self->player.number &&
           (rtk_same_entity(self->entity, holder) ||
            rtk_same_player(rt_owner_at(local->game, world, holder.slot), self->player));
}

// A frame may confirm one tick more than that of the update.
static uint32_t ticks_since_update(const rt_update_blend *blend, const rt_type *type,
                                   uint32_t tick) {
    uint32_t interval = type->info.send_interval_ticks;
    uint32_t ticks = tick - blend->tick;
    return ticks < interval || (interval > 2 && ticks == interval + 1) ? interval : ticks;
}

// A blend ends as much later than the last one as its update was sent, so that the speed doesn't
// depend on when updates arrive. Each corrects a part of the drift that this allows.
static void schedule(rt_update_blend *blend, const rt_type *type, uint32_t tick) {
    uint32_t ticks = ticks_since_update(blend, type, tick);
    // A budget can stretch the gaps. One long gap is more likely a pause, so they only double.
    uint32_t gap = ticks < 2 * blend->gap ? ticks : 2 * blend->gap;
    gap = gap > type->info.send_interval_ticks ? gap : type->info.send_interval_ticks;
    float margin = (float)(gap / 2 > SHORTEST_MARGIN_TICKS ? gap / 2 : SHORTEST_MARGIN_TICKS);
    float usual = (float)gap + margin;
    float early =
        rt_is_under_way(blend) ? blend->length_ticks - blend->age_ticks + (float)ticks - usual : 0;
    blend->length_ticks = usual + rtk_clamp(early * KEPT_DRIFT, 1 - margin, margin);
    blend->age_ticks = 0;
    blend->gap = gap;
    blend->tick = tick;
}

static void take_update(rt_local *local, uint32_t column, rtk_entity holder, const void *was,
                        const void *is) {
    const rt_type *type = local->predicted.columns->types[column];
    rt_update_blend *blend = rt_idmap_add(&local->updates[column], holder);
    uint8_t *seen = blend ? rt_arena_copy(&local->frame_arena, was, type->size) : NULL;
    if (!seen) {
        return;
    }
    if (rt_is_under_way(blend)) {
        rt_blend_update(blend, &local->motions[column], type->size, seen);
    }
    rt_retain_value(type, seen);
    rt_retain_value(type, is);
    release_values(local, type, blend);
    memcpy(rt_blend_start(blend), seen, type->size);
    memcpy(rt_blend_end(blend, type->size), is, type->size);
    schedule(blend, type, local->shown.confirmed->tick);
}

static void take_updates(rt_local *local, rt_blender *across, uint32_t column, uint32_t page) {
    const rt_type *type = across->columns->types[column];
    rt_mask steady = rt_steady_rows(across, column, page);
    rt_mask rows = *rt_present(rt_page_at(across->from, column, page));
    for (uint32_t row; rt_mask_take(&rows, &row);) {
        uint32_t slot = page * RT_PAGE_ROWS + row;
        rtk_entity holder = rt_holder_of(across->from, column, slot);
        const void *was = rt_row(across->from, column, slot);
        const void *is = rt_row(across->to, column, slot);
        if (!rt_mask_has(&steady, row) || is_predicted_here(local, type, holder)) {
            drop_blend(local, column, holder);
        } else if (memcmp(was, is, type->size) != 0) {
            take_update(local, column, holder, was, is);
        }
    }
}

// A blend that has ended is kept for a second, in case the row's gaps are just long.
static void age_blends(rt_local *local, uint32_t column) {
    rt_idmap *blends = &local->updates[column];
    float tick_rate = (float)local->game->info.tick_rate;
    for (uint32_t i = blends->count; i-- > 0;) {
        rt_update_blend *blend = rt_idmap_at(blends, i);
        blend->age_ticks += local->frame.dt * tick_rate;
        rt_idmap_remove(&local->offsets[column], blend->holder);
        if (blend->age_ticks > blend->length_ticks + tick_rate) {
            drop_blend(local, column, blend->holder);
        }
    }
}

void rt_advance_update_blends(rt_local *local, const rtk_world *earlier) {
    rt_blender *across = &local->across_correction;
    rt_blender_start(across, rt_store_of(earlier), rt_store_of(local->shown.confirmed), 1);
    for (uint32_t column = RT_FIRST_GAME_COLUMN; column < column_count(local); column++) {
        const rt_type *type = across->columns->types[column];
        if (!type->info.priority || !local->motions[column].blends) {
            continue;
        }
        uint16_t columns[] = {(uint16_t)column, RT_COLUMN_ENTITIES, RT_COLUMN_SNAPS};
        rt_changed_pages changed = type->restriction ? (rt_changed_pages){0} : rt_hidden_pages();
        while (rt_next_changed_page(across->from, across->to, columns, 3, &changed)) {
            take_updates(local, across, column, changed.page);
        }
        age_blends(local, column);
    }
}
