// Finding the entities that have some components and lack others.
#include "world/select.h"

#include <string.h>

void rt_selection_add(rt_selection *selection, uint16_t column, bool required) {
    uint16_t *columns = selection->columns;
    if (selection->count == 0) {
        columns[0] = RT_COLUMN_ENTITIES;
        selection->required = selection->count = 1;
        selection->skips_hidden = false;
    }
    if (column == RT_COLUMN_ENTITIES) {
        return;
    }
    if (required) {
        // The entity table stays the last required column, as it rules out the least.
        memmove(columns + 1, columns, selection->count * sizeof *columns);
        selection->required++;
    }
    columns[required ? 0 : selection->count] = column;
    selection->count++;
}

static bool may_select_in(const rt_selection *selection, uint32_t page) {
    return selection->count && !(selection->skips_hidden && page / RT_BRANCH_PAGES % 2);
}

bool rt_select_in_page(const rt_store *store, const rt_selection *selection, uint32_t page,
                       rt_mask *selected) {
    rt_mask rows;
    memset(&rows, may_select_in(selection, page) ? 0xff : 0, sizeof rows);
    for (uint32_t i = 0; i < selection->required; i++) {
        const rt_node *branch = rt_branch_of(store, selection->columns[i], page);
        if (rt_is_full(branch, page)) {
            continue;
        }
        const rt_page *part = rt_child(branch, page % RT_BRANCH_PAGES);
        if (!part) {
            *selected = (rt_mask){{0}};
            return false;
        }
        rt_mask_keep(&rows, &part->present);
    }
    for (uint32_t i = selection->required; i < selection->count; i++) {
        rt_mask_drop(&rows, rt_present(rt_page_at(store, selection->columns[i], page)));
    }
    *selected = rows;
    return rt_mask_any(&rows);
}

// How many pages of a branch could hold anything selected. Sets *last if no later branch could.
static uint32_t candidate_pages(const rt_store *store, const rt_selection *selection,
                                uint32_t branch_index, bool *last) {
    uint32_t pages = RT_BRANCH_PAGES;
    for (uint32_t i = 0; i < selection->required; i++) {
        const rt_node *column = rt_child(store->root, selection->columns[i]);
        const rt_node *branch = rt_child(column, branch_index);
        uint32_t capacity = branch ? branch->shared.capacity : 0;
        pages = capacity < pages ? capacity : pages;
        *last |= !column || branch_index + 1 >= column->shared.capacity;
    }
    return pages;
}

bool rt_select_from_page(const rt_store *store, const rt_selection *selection, uint32_t *page,
                         rt_mask *selected) {
    if (rt_select_in_page(store, selection, *page, selected)) {
        return true;
    }
    for (bool last = selection->count == 0; !last;) {
        uint32_t branch = (*page + 1) / RT_BRANCH_PAGES;
        uint32_t end = branch * RT_BRANCH_PAGES + candidate_pages(store, selection, branch, &last);
        while (*page + 1 < end) {
            if (rt_select_in_page(store, selection, ++*page, selected)) {
                return true;
            }
        }
        *page = (branch + 1) * RT_BRANCH_PAGES - 1;
    }
    return false;
}

uint32_t rt_whole_pages(const rt_store *store, const rt_selection *selection, uint32_t page) {
    uint32_t whole = may_select_in(selection, page) ? UINT32_MAX << page % RT_BRANCH_PAGES : 0;
    for (uint32_t i = 0; whole && i < selection->count; i++) {
        const rt_node *branch = rt_branch_of(store, selection->columns[i], page);
        if (i < selection->required) {
            whole &= branch ? branch->full : 0;
        }
        for (uint32_t at = 0; i >= selection->required && at < RT_BRANCH_PAGES; at++) {
            whole &= ~((uint32_t)(rt_child(branch, at) != NULL) << at);
        }
    }
    return rt_lowest_bit(~((uint64_t)whole >> page % RT_BRANCH_PAGES));
}

bool rt_selects(const rt_store *store, const rt_selection *selection, rtk_entity entity) {
    rt_mask selected;
    uint32_t page = entity.slot / RT_PAGE_ROWS;
    uint32_t row = entity.slot % RT_PAGE_ROWS;
    return rt_select_in_page(store, selection, page, &selected) && rt_mask_has(&selected, row) &&
           rtk_same_entity(rt_entities_in(store, page)[row], entity);
}

void rt_keep_same_entities(const rt_store *a, const rt_store *b, uint32_t page, rt_mask *rows) {
    rt_mask_keep(rows, rt_present(rt_page_at(a, RT_COLUMN_ENTITIES, page)));
    rt_mask_keep(rows, rt_present(rt_page_at(b, RT_COLUMN_ENTITIES, page)));
    const rtk_entity *left = rt_entities_in(a, page);
    const rtk_entity *right = rt_entities_in(b, page);
    if (left == right || !left || !right) {
        return;
    }
    rt_mask both = *rows;
    for (uint32_t row; rt_mask_take(&both, &row);) {
        if (!rtk_same_entity(left[row], right[row])) {
            rt_mask_clear(rows, row);
        }
    }
}

void rt_each_only_in(const rt_store *a, const rt_store *b, const rt_selection *selection,
                     void (*each)(void *context, rtk_entity entity), void *context) {
    rt_changed_pages changed = {0};
    while (rt_next_changed_page(a, b, selection->columns, selection->count, &changed)) {
        rt_mask only;
        rt_mask both;
        if (!rt_select_in_page(a, selection, changed.page, &only)) {
            continue;
        }
        rt_select_in_page(b, selection, changed.page, &both);
        rt_keep_same_entities(a, b, changed.page, &both);
        rt_mask_drop(&only, &both);
        for (uint32_t row; rt_mask_take(&only, &row);) {
            each(context, rt_entities_in(a, changed.page)[row]);
        }
    }
}
