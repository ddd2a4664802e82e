// Stepping through a query run by run.
#include "match/rows.h"

#include <string.h>

static bool advance(rtk_rows *rows, bool by_runs) {
    const rtk_rows_source *source = rows->cursor_.source;
    const rt_access *query = rows->cursor_.selection;
    rt_mask left;
    _Static_assert(sizeof left == sizeof rows->cursor_.left, "a cursor holds one page's mask");
    memcpy(&left, rows->cursor_.left, sizeof left);
    // A count of zero means that no page has been looked at yet.
    uint32_t page = rows->cursor_.page + (rows->count && !rt_mask_any(&left));
    uint32_t first = 0;
    if (!source ||
        (!rt_mask_any(&left) && !source->select(rows->cursor_.context, query, &page, &left))) {
        *rows = (rtk_rows){0};
        return false;
    }
    if (by_runs) {
        rt_mask_take_run(&left, &first, &rows->count);
    } else {
        rows->count = rt_mask_take(&left, &first);
    }
    memcpy(rows->cursor_.left, &left, sizeof left);
    rows->cursor_.page = page;
    rows->cursor_.first = first;
    rows->entities =
        query->local.count ? NULL : source->entities(rows->cursor_.context, query, page) + first;
    return true;
}

bool rtk_next(rtk_rows *rows) {
    return advance(rows, true);
}

bool rtk_next_one(rtk_rows *rows) {
    return advance(rows, false);
}

rtk_local_entity rtk_local_row(const rtk_rows *rows, uint32_t index) {
    if (index >= rows->count || rows->entities) {
        return (rtk_local_entity){0};
    }
    const rtk_entity *entities = rows->cursor_.source->entities(
        rows->cursor_.context, rows->cursor_.selection, rows->cursor_.page);
    rtk_entity entity = entities[rows->cursor_.first + index];
    return (rtk_local_entity){entity.slot, entity.generation};
}

static void *column(rtk_rows *rows, const rtk_type *type, rt_rows_access access) {
    if (!rows->count) {
        return NULL;
    }
    return rows->cursor_.source->column(
        rows->cursor_.context, rows->cursor_.selection, type, access,
        rows->cursor_.page * RT_PAGE_ROWS + rows->cursor_.first, rows->count);
}

const void *rtk_rows_read(rtk_rows *rows, const rtk_type *type) {
    return column(rows, type, RT_ROWS_READ);
}

void *rtk_rows_write(rtk_rows *rows, const rtk_type *type) {
    return column(rows, type, RT_ROWS_WRITE);
}

const void *rtk_rows_verified(rtk_rows *rows, const rtk_type *type) {
    return column(rows, type, RT_ROWS_VERIFIED);
}
