// Giving out slots and generations, and keeping scenes' members.
#include "world/entities.h"

static const rt_page_row *page_row(const rt_store *store, uint32_t page) {
    return rt_row(store, RT_COLUMN_PAGES, page);
}

// The page below which this kind has no room.
static uint32_t *hint_for(rt_slot_hints *hints, uint32_t kind) {
    uint32_t at = 0;
    while (at < hints->count && hints->kinds[at].kind != kind) {
        at++;
    }
    if (at == hints->count) {
        at = hints->count < RT_HINTED_KINDS ? hints->count++ : kind % RT_HINTED_KINDS;
        hints->kinds[at].kind = kind;
        hints->kinds[at].page = 0;
    }
    return &hints->kinds[at].page;
}

// The lowest page of this kind with room; or else the lowest empty one, which may be a new one.
static uint32_t choose_page(const rt_store *store, rt_slot_hints *hints, uint32_t kind) {
    const rt_page_row *row;
    uint32_t *page = hint_for(hints, kind);
    while ((row = page_row(store, *page)) && (row->kind != kind || row->taken >= RT_PAGE_ROWS)) {
        ++*page;
    }
    if (!row) {
        while ((row = page_row(store, hints->empty)) && row->taken > 0) {
            hints->empty++;
        }
        *page = hints->empty;
    }
    return *page;
}

rtk_entity rt_reserve_entity(rt_store *store, rt_slot_hints *hints, uint32_t kind, uint32_t born,
                             uint32_t digest) {
    uint32_t page = choose_page(store, hints, kind);
    rt_page_row *use = page < RT_MAX_PAGES ? rt_put_row(store, RT_COLUMN_PAGES, page) : NULL;
    if (!use) {
        return (rtk_entity){0};
    }
    rtk_entity entity = {page * RT_PAGE_ROWS, 1, born, digest};
    rt_mask vacant = *rt_present(rt_page_at(store, RT_COLUMN_VACANT, page));
    uint32_t row;
    if (rt_mask_take(&vacant, &row)) {
        entity.slot += row;
        const rt_vacant_row *last = rt_row(store, RT_COLUMN_VACANT, entity.slot);
        entity.generation = last->generation + 1;
        rt_erase_row(store, RT_COLUMN_VACANT, entity.slot);
    } else {
        entity.slot += use->touched++ % RT_PAGE_ROWS;
    }
    use->kind = kind;
    use->taken++;
    rtk_entity *reserved = rt_put_row(store, RT_COLUMN_RESERVED, entity.slot);
    return reserved ? (*reserved = entity) : (rtk_entity){0};
}

void rt_activate_entity(rt_store *store, rtk_entity entity) {
    rt_erase_row(store, RT_COLUMN_RESERVED, entity.slot);
    rtk_entity *row = rt_put_row(store, RT_COLUMN_ENTITIES, entity.slot);
    if (row) {
        *row = entity;
    }
}

static rt_scene_row *scene_row(rt_store *store, uint32_t link) {
    return link ? rt_edit_row(store, RT_COLUMN_SCENES, link - 1) : NULL;
}

static void leave_scene(rt_store *store, uint32_t member) {
    rt_scene_row *row = scene_row(store, member + 1);
    if (!row) {
        return;
    }
    rt_scene_row was = *row;
    *row = (rt_scene_row){.first_member = was.first_member};
    if ((row = scene_row(store, was.next))) {
        row->previous = was.previous;
    }
    if ((row = scene_row(store, was.previous))) {
        row->next = was.next;
    } else if ((row = scene_row(store, was.scene))) {
        row->first_member = was.next;
    }
}

void rt_erase_entity(rt_store *store, rt_slot_hints *hints, rtk_entity entity) {
    leave_scene(store, entity.slot);
    rt_erase_row(store, RT_COLUMN_ENTITIES, entity.slot);
    rt_erase_row(store, RT_COLUMN_RESERVED, entity.slot);
    rt_erase_row(store, RT_COLUMN_SCENES, entity.slot);
    rt_erase_row(store, RT_COLUMN_SNAPS, entity.slot);
    const rt_columns *columns = store->storage->columns;
    for (uint32_t column = RT_FIRST_GAME_COLUMN; column < columns->count; column++) {
        if (columns->types[column]->role == RTK_ROLE_COMPONENT) {
            rt_erase_row(store, column, entity.slot);
        }
    }
    if (entity.generation == UINT32_MAX) {
        return; // the slot retires: it stays taken, so that no handle is ever reused
    }
    uint32_t page = entity.slot / RT_PAGE_ROWS;
    rt_vacant_row *vacant = rt_put_row(store, RT_COLUMN_VACANT, entity.slot);
    rt_page_row *use = rt_edit_row(store, RT_COLUMN_PAGES, page);
    if (vacant && use) {
        vacant->generation = entity.generation;
        use->taken--;
        uint32_t *lowest = hint_for(hints, use->kind);
        *lowest = page < *lowest ? page : *lowest;
        if (use->taken == 0 && page < hints->empty) {
            hints->empty = page;
        }
    }
}

void rt_enter_scene(rt_store *store, uint32_t member, uint32_t scene) {
    rt_scene_row *row = rt_put_row(store, RT_COLUMN_SCENES, scene);
    if (!row) {
        return;
    }
    uint32_t next = row->first_member;
    row->first_member = member + 1;
    if ((row = rt_put_row(store, RT_COLUMN_SCENES, member))) {
        *row = (rt_scene_row){.scene = scene + 1, .next = next};
    }
    if ((row = scene_row(store, next))) {
        row->previous = member + 1;
    }
}

rtk_entity rt_take_scene_member(rt_store *store, uint32_t scene) {
    const rt_scene_row *row = rt_row(store, RT_COLUMN_SCENES, scene);
    uint32_t link = row ? row->first_member : 0;
    // A world that was loaded from bad bytes may have links that lead nowhere, or in a circle.
    row = link ? rt_row(store, RT_COLUMN_SCENES, link - 1) : NULL;
    const rtk_entity *member = row ? rt_row(store, RT_COLUMN_ENTITIES, link - 1) : NULL;
    if (!member || row->scene != scene + 1) {
        return (rtk_entity){0};
    }
    leave_scene(store, link - 1);
    return *member;
}
