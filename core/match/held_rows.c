// The lifetime of the rows that a client has been sent, and of their histories.
#include "match/held_rows.h"

bool rt_held_rows_init(rt_held_rows *held, rt_storage *storage) {
    rt_memory *memory = storage->pool.memory;
    *held = (rt_held_rows){.rows = {.storage = storage}};
    held->from = held->to = held->patch = held->index = rt_growing(memory);
    held->columns = rt_alloc(memory, storage->columns->count * sizeof(rt_held_column));
    for (uint32_t i = 0; held->columns && i < storage->columns->count; i++) {
        uint32_t words = held->columns[i].word_count = rt_count_words(storage->columns->types[i]);
        held->columns[i].histories =
            rt_idmap_of(memory, sizeof(rt_row_history) + words * sizeof(rt_word_history));
    }
    return held->columns != NULL;
}

void rt_held_rows_free(rt_held_rows *held) {
    if (!held->columns) {
        return;
    }
    rt_memory *memory = held->from.memory;
    uint32_t count = held->rows.storage->columns->count;
    for (uint32_t i = 0; i < count; i++) {
        rt_held_column *column = &held->columns[i];
        rt_idmap_free(&column->histories);
        rt_free(memory, column->odds,
                sizeof(rt_column_odds) + (column->word_count + 1) * sizeof(rt_word_odds));
    }
    rt_free(memory, held->columns, count * sizeof(rt_held_column));
    held->columns = NULL;
    rt_store_release(&held->rows);
    rt_buffer_free(&held->from);
    rt_buffer_free(&held->to);
    rt_buffer_free(&held->patch);
    rt_buffer_free(&held->index);
}

bool rt_is_coded(const rt_columns *columns, uint32_t column) {
    const rt_type *type = columns->types[column];
    bool is_sent = rt_is_restricted(type)
                       ? type->restriction && type->info.audience != RTK_AUDIENCE_CONTROLLER
                       : columns->hidden_scenes && type->role == RTK_ROLE_COMPONENT;
    return is_sent && type->size && !type->info.internal;
}

rt_row_history *rt_history_of(rt_held_rows *held, uint32_t column, uint32_t slot) {
    return rt_idmap_add(&held->columns[column].histories, (rtk_entity){.slot = slot});
}

static void track_page(rt_held_rows *held, const rt_store *earlier, uint32_t column, uint32_t page,
                       uint32_t tick) {
    const rt_mask *was = rt_present(rt_page_at(earlier, column, page));
    const rt_mask *is = rt_present(rt_page_at(&held->rows, column, page));
    rt_mask gone = *was;
    rt_mask_drop(&gone, is);
    for (uint32_t row; rt_mask_take(&gone, &row);) {
        rt_idmap_remove(&held->columns[column].histories,
                        (rtk_entity){.slot = page * RT_PAGE_ROWS + row});
    }
    rt_mask added = *is;
    rt_mask_drop(&added, was);
    for (uint32_t row; rt_mask_take(&added, &row);) {
        rt_row_history *history = rt_history_of(held, column, page * RT_PAGE_ROWS + row);
        if (history) {
            history->tick = tick;
        }
    }
}

void rt_track_rows(rt_held_rows *held, const rt_store *earlier, uint32_t tick) {
    const rt_columns *columns = held->rows.storage->columns;
    for (uint32_t column = 0; earlier->root != held->rows.root && column < columns->count;
         column++) {
        rt_changed_pages changed = {0};
        while (rt_is_coded(columns, column) &&
               rt_next_changed_in(earlier, &held->rows, column, &changed)) {
            track_page(held, earlier, column, changed.page, tick);
        }
    }
}
