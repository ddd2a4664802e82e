// Writing a client's restricted updates on the server.
#include "match/viewer.h"

#include "world/delta.h"

static size_t viewer_bytes(const rt_ecs *ecs) {
    return sizeof(rt_viewer) + ecs->storage.columns->count * sizeof(rt_column_view);
}

rt_viewer *rt_open_viewer(rtk_match *match) {
    rt_ecs *ecs = (rt_ecs *)match;
    rt_memory *memory = &match->memory;
    rt_viewer *viewer = rt_alloc(memory, viewer_bytes(ecs));
    if (!viewer) {
        return NULL;
    }
    viewer->ecs = ecs;
    viewer->whole_rows = viewer->due_rows = viewer->head = viewer->part = rt_growing(memory);
    rt_client_handles_init(&viewer->handles, memory);
    for (uint32_t i = 0; i < ecs->storage.columns->count; i++) {
        rt_column_view *view = &viewer->columns[i];
        view->pages = rt_growing(memory);
        view->sight.keys = view->earlier_sight.keys = rt_idmap_of(memory, sizeof(rtk_entity));
    }
    return viewer;
}

void rt_forget_rows(rt_viewer *viewer) {
    for (uint32_t i = 0; i < viewer->ecs->storage.columns->count; i++) {
        rt_column_view *view = &viewer->columns[i];
        rt_buffer_free(&view->pages);
        rt_idmap_free(&view->sight.keys);
        rt_idmap_free(&view->earlier_sight.keys);
    }
    rt_held_rows_free(&viewer->held);
    rt_store_release(&viewer->controlled_rows);
    rt_store_release(&viewer->before_lag);
    rt_buffer_free(&viewer->whole_rows);
    rt_buffer_free(&viewer->due_rows);
    rt_buffer_free(&viewer->head);
    rt_buffer_free(&viewer->part);
    viewer->introduced = false;
    viewer->budget = (rt_budget){0};
}

void rt_close_viewer(rt_viewer *viewer) {
    rt_forget_rows(viewer);
    rt_client_handles_free(&viewer->handles);
    rt_free(&viewer->ecs->match.memory, viewer, viewer_bytes(viewer->ecs));
}

// Leaves the held rows without those that the client loses, and with the entities that it gains.
static void look_around(rt_viewer *viewer, const rt_view_request *request) {
    const rtk_game *game = viewer->ecs->match.game;
    const rt_columns *columns = viewer->ecs->storage.columns;
    viewer->request = request;
    viewer->before = rt_store_of(request->before);
    viewer->after = rt_store_of(request->after);
    viewer->earlier_seat = viewer->seat;
    viewer->seat = rt_seat_in(viewer->after, game, request->player);
    viewer->seat.roles |= request->spectator_roles;
    for (uint32_t column = columns->public_count; column < columns->count; column++) {
        rt_column_view *view = &viewer->columns[column];
        if (columns->types[column]->restriction) {
            rt_sight spare = view->earlier_sight;
            view->earlier_sight = view->sight;
            view->sight = spare;
            rt_update_sight(&view->sight, game, columns->types[column], viewer->after,
                            viewer->seat);
        }
    }
    if (game->info.hides_entities) {
        rt_update_client_handles(viewer);
    }
    rt_find_row_changes(viewer);
}

// A world with only the controlled entity and its controller-only rows, as the client has them.
static rt_store controlled_rows_for(rt_viewer *viewer, rtk_entity handle) {
    rt_ecs *ecs = viewer->ecs;
    const rt_columns *columns = ecs->storage.columns;
    rt_store rows = {.storage = &ecs->storage};
    rtk_entity *entity =
        handle.generation ? rt_put_row(&rows, RT_COLUMN_ENTITIES, handle.slot) : NULL;
    for (uint32_t column = columns->public_count; entity && column < columns->count; column++) {
        const rt_type *type = columns->types[column];
        const void *value = type->info.audience == RTK_AUDIENCE_CONTROLLER
                                ? rt_component(viewer->after, column, viewer->seat.entity)
                                : NULL;
        if (value) {
            rt_set_row(&rows, column, handle.slot,
                       rt_translated(ecs, type, value, rt_client_handle, viewer));
        }
    }
    if (entity) {
        *entity = handle;
    }
    return rows;
}

// Returns whether that was a block.
static bool write_owner_state(rt_viewer *viewer, rt_buffer *out) {
    rtk_self now = viewer->seat;
    now.entity = rt_client_handle(viewer, now.entity);
    bool translates = viewer->ecs->match.game->info.hides_entities;
    rt_store rows = translates ? controlled_rows_for(viewer, now.entity) : (rt_store){0};
    const rt_store *before = translates ? &viewer->controlled_rows : viewer->before;
    const rt_store *after = translates ? &rows : viewer->after;
    bool has_block = viewer->request->before && rt_write_self(viewer, before, after, now, out);
    if (!viewer->request->before) {
        rt_write_self_rows(viewer, after, now, out);
    }
    viewer->self = now;
    rt_store_release(&viewer->controlled_rows);
    viewer->controlled_rows = rows;
    return has_block;
}

static void write_whole_view(rt_viewer *viewer, const rt_view_request *request, rt_buffer *out) {
    rt_forget_rows(viewer);
    if (!rt_held_rows_init(&viewer->held, &viewer->ecs->storage)) {
        return;
    }
    look_around(viewer, request);
    rt_hold_whole_rows(viewer);
    rt_track_rows(&viewer->held, viewer->before, request->after->tick);
    write_owner_state(viewer, out);
    rt_write_delta(viewer->before, &viewer->held.rows, viewer->ecs->storage.columns->count, out);
}

// Writes what has come and gone among the held rows since `earlier` to viewer->part.
static void write_delta_since(rt_viewer *viewer, const rt_store *earlier) {
    viewer->part.size = 0;
    if (earlier->root != viewer->held.rows.root) {
        rt_write_delta(earlier, &viewer->held.rows, viewer->ecs->storage.columns->count,
                       &viewer->part);
        rt_track_rows(&viewer->held, earlier, viewer->request->after->tick);
    }
}

// Returns `flag` if there was anything to add.
static uint8_t add_part_to_head(rt_viewer *viewer, uint8_t flag) {
    if (viewer->part.size) {
        rt_put_sized(&viewer->head, viewer->part.data, viewer->part.size);
    }
    return viewer->part.size ? flag : 0;
}

// Writes all but the update's head. Returns how many rows changed, and sets the size of that part.
static uint32_t write_rows(rt_viewer *viewer, rt_buffer *out, size_t *changes_size) {
    size_t start = out->size;
    rt_store earlier = rt_store_share(&viewer->held.rows);
    uint32_t changed = rt_hold_due_rows(viewer);
    rt_write_changes(&viewer->held, &earlier, viewer->request->after->tick, out);
    rt_store_release(&earlier);
    *changes_size = out->size - start;

    earlier = rt_store_share(&viewer->held.rows);
    rt_hold_whole_rows(viewer);
    write_delta_since(viewer, &earlier);
    rt_store_release(&earlier);
    return changed;
}

static void insert_sized(rt_buffer *out, size_t at, const rt_buffer *part) {
    uint8_t storage[10];
    rt_buffer size = rt_fixed(storage, sizeof storage);
    rt_put_varint(&size, part->size);
    uint8_t *gap = rt_buffer_open(out, at, size.size + part->size);
    if (gap) {
        memcpy(gap, size.data, size.size);
    }
    if (gap && part->size) {
        memcpy(gap + size.size, part->data, part->size);
    }
}

bool rt_write_restricted(rt_viewer *viewer, const rt_view_request *request, rt_buffer *out) {
    if (!request->before) {
        write_whole_view(viewer, request, out);
    }
    if (!request->before || viewer->ecs->match.memory.exhausted) {
        return false;
    }
    rt_store earlier = rt_store_share(&viewer->held.rows);
    look_around(viewer, request);
    viewer->head.size = 0;
    rt_put_uint(&viewer->head, 0, 1);
    write_delta_since(viewer, &earlier);
    uint8_t flags = add_part_to_head(viewer, RT_HAS_FIRST_DELTA);

    size_t start = out->size;
    size_t changes_size;
    uint32_t changed = write_rows(viewer, out, &changes_size);
    bool has_rows = changes_size || viewer->part.size;
    insert_sized(out, start, &viewer->part);

    viewer->part.size = 0;
    rt_write_private_events(viewer, &earlier, &viewer->part);
    rt_store_release(&earlier);
    flags |= add_part_to_head(viewer, RT_HAS_EVENTS);
    flags |= write_owner_state(viewer, &viewer->head) ? RT_HAS_BLOCK : 0;
    if (flags && !viewer->head.failed) {
        viewer->head.data[0] = flags;
    } else {
        viewer->head.size = 0;
    }
    insert_sized(out, start, &viewer->head);
    if (out->failed || (!flags && !has_rows)) {
        out->size = start; // an outsider must not even learn that there was nothing for it
    }
    rt_charge(&viewer->budget, out->size - start, changes_size, changed);
    return !out->failed && flags & RT_HAS_BLOCK;
}
