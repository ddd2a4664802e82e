// Deltas are a list of pages. Each has its column and number, the runs of rows to erase, and the
// runs of rows to set, with their values. A run is a count and a first row; a zero ends the runs.
#include "world/delta.h"

#include "world/dyn_codec.h"

// The containers in the rows of `based` are written as changes from those in `before`.
static void write_rows(const rt_type *type, const rt_page *before, const rt_mask *based,
                       const rt_page *values, uint32_t first, uint32_t count, rt_buffer *out) {
    if (!type->has_dynamic) {
        rt_encode(type, values->rows + (size_t)first * type->size, count, out);
    }
    for (uint32_t row = first; type->has_dynamic && row < first + count; row++) {
        size_t offset = (size_t)row * type->size;
        rt_encode_change(type, rt_mask_has(based, row) ? before->rows + offset : NULL,
                         values->rows + offset, out);
    }
}

static void write_runs(rt_mask rows, const rt_type *type, const rt_page *before,
                       const rt_mask *based, const rt_page *values, rt_buffer *out) {
    uint32_t first;
    uint32_t count;
    while (rt_mask_take_run(&rows, &first, &count)) {
        rt_put_varint(out, count);
        rt_put_uint(out, first, 1);
        if (values) {
            write_rows(type, before, based, values, first, count, out);
        }
    }
    rt_put_varint(out, 0);
}

// Erases some rows of a page and sets others, except those of `kept` that are equal in both worlds.
static void write_page_delta(const rt_store *from, const rt_store *to, uint32_t column,
                             uint32_t page, rt_mask erased, rt_mask set, rt_mask kept,
                             rt_buffer *out) {
    const rt_type *type = to->storage->columns->types[column];
    const rt_page *before = rt_page_at(from, column, page);
    const rt_page *after = rt_page_at(to, column, page);
    rt_mask_keep(&kept, &set);
    rt_mask_keep(&kept, rt_present(before));
    const rt_mask based = kept;
    for (uint32_t row; before && after && rt_mask_take(&kept, &row);) {
        size_t offset = (size_t)row * type->size;
        if (before == after || rt_same_value(type, before->rows + offset, after->rows + offset,
                                             &to->storage->scratch)) {
            rt_mask_clear(&set, row);
        }
    }
    if (rt_mask_any(&erased) || rt_mask_any(&set)) {
        rt_put_varint(out, column);
        rt_put_varint(out, page);
        write_runs(erased, type, NULL, NULL, NULL, out);
        write_runs(set, type, before, &based, after, out);
    }
}

void rt_write_row_delta(const rt_store *store, uint32_t column, uint32_t slot, const void *value,
                        rt_buffer *out) {
    rt_put_varint(out, column);
    rt_put_varint(out, slot / RT_PAGE_ROWS);
    rt_put_varint(out, 0);
    rt_put_varint(out, 1);
    rt_put_uint(out, slot % RT_PAGE_ROWS, 1);
    rt_encode(store->storage->columns->types[column], value, 1, out);
    rt_put_varint(out, 0);
}

void rt_write_delta(const rt_store *from, const rt_store *to, uint32_t end_column, rt_buffer *out) {
    for (uint32_t column = 0; column < end_column; column++) {
        bool is_public = end_column <= to->storage->columns->public_count;
        rt_changed_pages changed = is_public ? rt_public_pages(to) : (rt_changed_pages){0};
        while (rt_next_changed_in(from, to, column, &changed)) {
            rt_mask was = *rt_present(rt_page_at(from, column, changed.page));
            rt_mask is = *rt_present(rt_page_at(to, column, changed.page));
            rt_mask erased = was;
            rt_mask_drop(&erased, &is);
            write_page_delta(from, to, column, changed.page, erased, is, was, out);
        }
    }
}

static void apply_run(rt_store *store, uint32_t column, uint32_t first, uint32_t count,
                      rt_reader *in) {
    const rt_type *type = store->storage->columns->types[column];
    for (uint32_t slot = first; slot < first + count && !in->failed; slot++) {
        void *row = rt_put_row(store, column, slot);
        if (!row) {
            in->failed = true;
            return;
        }
        rt_decode_change(&store->storage->heap, type, in, row);
        if (column == RT_COLUMN_ENTITIES) {
            const rtk_entity *entity = row;
            if (entity->slot != slot || entity->generation == 0) {
                in->failed = true;
                rt_erase_row(store, column, slot);
            }
        }
    }
}

static void apply_runs(rt_store *store, uint32_t column, uint32_t page, bool erase, rt_reader *in) {
    const rt_type *type = store->storage->columns->types[column];
    bool single = type->role == RTK_ROLE_SINGLETON || column == RT_COLUMN_MATCH;
    for (uint32_t count; (count = rt_get_below(in, RT_PAGE_ROWS + 1)) != 0;) {
        uint32_t row = (uint32_t)rt_get_uint(in, 1);
        uint32_t first = page * RT_PAGE_ROWS + row;
        // Public singletons are always there, and nothing is reserved between phases.
        in->failed |= row + count > RT_PAGE_ROWS || column == RT_COLUMN_RESERVED ||
                      (single && ((erase && !rt_is_restricted(type)) || first + count > 1));
        if (in->failed) {
            return;
        }
        for (uint32_t i = 0; erase && i < count; i++) {
            rt_erase_row(store, column, first + i);
        }
        if (!erase) {
            apply_run(store, column, first, count, in);
        }
    }
}

bool rt_apply_delta(rt_store *store, rt_reader in, uint32_t first_column, uint32_t end_column) {
    while (in.left && !in.failed) {
        uint32_t column = rt_get_below(&in, end_column);
        uint32_t page = rt_get_below(&in, RT_MAX_PAGES);
        in.failed |= column < first_column && !rt_is_hidden_page(store->storage->columns, page);
        apply_runs(store, column, page, true, &in);
        apply_runs(store, column, page, false, &in);
    }
    return !in.failed;
}
