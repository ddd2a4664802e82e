// Finding the entities that have some components and lack others, always in the order of slots.
#ifndef RETICK_WORLD_SELECT_H
#define RETICK_WORLD_SELECT_H

#include "world/store.h"

// Empty, it selects nothing. Otherwise the entity table is among the required columns.
typedef struct rt_selection {
    uint16_t required, count; // the required columns come first, and then the excluded ones
    uint16_t columns[RTK_MAX_TERMS + 1];
    bool skips_hidden; // as shared code does, in a match that hides entities
} rt_selection;

void rt_selection_add(rt_selection *selection, uint16_t column, bool required);

// False if it selects nothing in this page.
bool rt_select_in_page(const rt_store *store, const rt_selection *selection, uint32_t page,
                       rt_mask *selected);
// Moves *page on to the first, from itself, in which something is selected.
bool rt_select_from_page(const rt_store *store, const rt_selection *selection, uint32_t *page,
                         rt_mask *selected);
// How many pages in a row, from this one to the end of its branch at most, are selected whole.
uint32_t rt_whole_pages(const rt_store *store, const rt_selection *selection, uint32_t page);
bool rt_selects(const rt_store *store, const rt_selection *selection, rtk_entity entity);

static inline const rtk_entity *rt_entities_in(const rt_store *store, uint32_t page) {
    const rt_page *table = rt_page_at(store, RT_COLUMN_ENTITIES, page);
    return table ? (const rtk_entity *)(const void *)table->rows : NULL;
}

// Keeps the rows of a page where both worlds have the same entity.
void rt_keep_same_entities(const rt_store *a, const rt_store *b, uint32_t page, rt_mask *rows);

// Calls back for each entity that is selected in `a` and not in `b`. Only changed pages cost time.
void rt_each_only_in(const rt_store *a, const rt_store *b, const rt_selection *selection,
                     void (*each)(void *context, rtk_entity entity), void *context);

#endif
