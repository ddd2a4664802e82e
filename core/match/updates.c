// Restricted updates on a client: decoding those on the wire, and applying those in records.
// viewer.h describes both forms.
#include "match/viewer.h"

#include "world/delta.h"

static bool apply_rows(rt_store *store, rt_reader delta) {
    const rt_columns *columns = store->storage->columns;
    return rt_apply_delta(store, delta, columns->public_count, columns->count);
}

bool rt_apply_restricted(rt_ecs *ecs, rtk_bytes update, rt_reader *events) {
    rt_reader in = rt_reading(update.data, update.size);
    uint64_t flags = update.size ? rt_get_uint(&in, 1) : 0;
    if (flags & RT_HAS_FIRST_DELTA && !apply_rows(&ecs->live.store, rt_get_part(&in))) {
        return false;
    }
    *events = flags & RT_HAS_EVENTS ? rt_get_part(&in) : rt_reading(NULL, 0);
    if (flags & RT_HAS_BLOCK) {
        rt_apply_self(ecs, &in);
    }
    return flags <= (RT_HAS_BLOCK | RT_HAS_FIRST_DELTA | RT_HAS_EVENTS) &&
           apply_rows(&ecs->live.store, in);
}

static void copy_page(rt_store *to, const rt_store *from, uint32_t column, uint32_t page) {
    rt_mask rows = *rt_present(rt_page_at(from, column, page));
    for (uint32_t row; rt_mask_take(&rows, &row);) {
        uint32_t slot = page * RT_PAGE_ROWS + row;
        rt_set_row(to, column, slot, rt_row(from, column, slot));
    }
}

void rt_expect_updates(const rtk_world *world) {
    rt_ecs *ecs = (rt_ecs *)world->match;
    const rt_columns *columns = ecs->storage.columns;
    rt_held_rows_free(&ecs->received);
    if (!rt_held_rows_init(&ecs->received, &ecs->storage)) {
        return;
    }
    for (uint32_t column = 0; column < columns->count; column++) {
        rt_changed_pages pages =
            column < columns->public_count ? rt_hidden_pages() : (rt_changed_pages){0};
        while (rt_is_coded(columns, column) &&
               rt_next_changed_in(rt_store_of(NULL), rt_store_of(world), column, &pages)) {
            copy_page(&ecs->received.rows, rt_store_of(world), column, pages.page);
        }
    }
    rt_track_rows(&ecs->received, rt_store_of(NULL), world->tick);
}

static bool receive_rows(rt_held_rows *held, rt_reader delta, uint32_t tick) {
    rt_store earlier = rt_store_share(&held->rows);
    bool is_valid = apply_rows(&held->rows, delta);
    rt_track_rows(held, &earlier, tick);
    rt_store_release(&earlier);
    return is_valid;
}

bool rt_decode_update(rtk_match *match, uint32_t tick, rtk_bytes wire, rt_buffer *out) {
    rt_held_rows *held = &((rt_ecs *)match)->received;
    rt_reader in = rt_reading(wire.data, wire.size);
    rt_reader head = rt_get_part(&in);
    rt_reader whole_rows = rt_get_part(&in);
    if (in.failed || !held->columns) {
        return false;
    }
    rt_put_bytes(out, head.left ? head.at : (const uint8_t *)"", head.left ? head.left : 1);
    if (head.left && rt_get_uint(&head, 1) & RT_HAS_FIRST_DELTA &&
        !receive_rows(held, rt_get_part(&head), tick)) {
        return false;
    }
    rt_store earlier = rt_store_share(&held->rows);
    bool is_valid = rt_read_changes(held, &earlier, tick, in);
    rt_write_delta(&earlier, &held->rows, held->rows.storage->columns->count, out);
    rt_store_release(&earlier);
    rt_put_bytes(out, whole_rows.at, whole_rows.left);
    return is_valid && receive_rows(held, whole_rows, tick) && !out->failed;
}
