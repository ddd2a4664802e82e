// A connection's restricted updates: writing them on the server, and applying them on a replica.
#include "match/viewer.h"

#include "world/delta.h"

static uint32_t restricted_count(const rt_ecs *ecs) {
    return ecs->storage.columns->count - ecs->storage.columns->public_count;
}

static size_t viewer_bytes(const rt_ecs *ecs) {
    return sizeof(rt_viewer) + restricted_count(ecs) * sizeof(rt_column_view);
}

rt_viewer *rt_open_viewer(rtk_match *match) {
    rt_ecs *ecs = (rt_ecs *)match;
    rt_viewer *viewer = rt_alloc(&match->memory, viewer_bytes(ecs));
    if (viewer) {
        viewer->ecs = ecs;
        viewer->cells = rt_idmap_of(&match->memory, sizeof(rtk_entity));
        for (uint32_t i = 0; i < restricted_count(ecs); i++) {
            viewer->columns[i].held = rt_growing(&match->memory);
        }
    }
    return viewer;
}

void rt_close_viewer(rt_viewer *viewer) {
    rt_ecs *ecs = viewer->ecs;
    for (uint32_t i = 0; i < restricted_count(ecs); i++) {
        rt_buffer_free(&viewer->columns[i].held);
    }
    rt_idmap_free(&viewer->cells);
    rt_store_release(&viewer->before_lag);
    rt_free(&ecs->match.memory, viewer, viewer_bytes(ecs));
}

bool rt_write_restricted(rt_viewer *viewer, const rt_view_request *request, rt_buffer *out) {
    const rt_store *before = rt_store_of(request->before);
    const rt_store *after = rt_store_of(request->after);
    rtk_self now = rt_seat_in(after, viewer->ecs->match.game, request->player);
    if (!request->before) {
        rt_write_self_rows(viewer, after, now, out);
        rt_write_audience_rows(viewer, before, after, now, out);
        viewer->self = now;
        return false;
    }
    size_t start = out->size;
    rt_put_uint(out, 0, 1);
    bool has_block = rt_write_self(viewer, before, after, now, request, out);
    rt_write_audience_rows(viewer, before, after, now, out);
    viewer->self = now;
    if (out->failed || out->size == start + 1) {
        out->size = start; // an outsider must not even learn that there was nothing for it
        return false;
    }
    out->data[start] = has_block;
    return has_block;
}

bool rt_apply_restricted(rt_ecs *ecs, rtk_bytes update) {
    rt_reader in = rt_reading(update.data, update.size);
    if (update.size && rt_get_uint(&in, 1)) {
        rt_apply_self(ecs, &in);
    }
    const rt_columns *columns = ecs->storage.columns;
    return rt_apply_delta(&ecs->live.store, in, columns->public_count, columns->count);
}
