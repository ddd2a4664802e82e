// Giving out slots and generations, and keeping scenes' members.
#include "world/entities.h"

// Hints count the pages of public and of hidden entities separately.
static uint32_t page_at_index(const rt_store *store, bool hidden, uint32_t index) {
    return store->storage->columns->hidden_scenes ? rt_page_among(hidden, index) : index;
}

// Where a page's rt_page_row lies. That of a hidden page must itself be in a hidden page.
static uint32_t slot_of_page_row(const rt_store *store, uint32_t page) {
    return store->storage->columns->hidden_scenes ? page * RT_PAGE_ROWS : page;
}

static const rt_page_row *page_row(const rt_store *store, bool hidden, uint32_t index) {
    return rt_row(store, RT_COLUMN_PAGES,
                  slot_of_page_row(store, page_at_index(store, hidden, index)));
}

// The page below which this kind has no room.
static uint32_t *hint_for(rt_slot_hints *hints, uint32_t kind, bool hidden) {
    uint32_t at = 0;
    while (at < hints->count &&
           (hints->kinds[at].kind != kind || hints->kinds[at].hidden != hidden)) {
        at++;
    }
    if (at == hints->count) {
        at = hints->count < RT_HINTED_KINDS ? hints->count++ : kind % RT_HINTED_KINDS;
        hints->kinds[at].kind = kind;
        hints->kinds[at].hidden = hidden;
        hints->kinds[at].page = 0;
    }
    return &hints->kinds[at].page;
}

// The lowest page of this kind with room; or else the lowest empty one, which may be a new one.
static uint32_t choose_page(const rt_store *store, rt_slot_hints *hints, uint32_t kind,
                            bool hidden) {
    const rt_page_row *row;
    uint32_t *index = hint_for(hints, kind, hidden);
    while ((row = page_row(store, hidden, *index)) &&
           (row->kind != kind || row->taken >= RT_PAGE_ROWS)) {
        ++*index;
    }
    if (!row) {
        uint32_t *empty = hidden ? &hints->empty_hidden : &hints->empty;
        while ((row = page_row(store, hidden, *empty)) && row->taken > 0) {
            ++*empty;
        }
        *index = *empty;
    }
    return page_at_index(store, hidden, *index);
}

static rtk_entity reserve_in(rt_store *store, uint32_t page, uint32_t kind, uint32_t born,
                             uint32_t digest) {
    rt_page_row *use = page < RT_MAX_PAGES
                           ? rt_put_row(store, RT_COLUMN_PAGES, slot_of_page_row(store, page))
                           : NULL;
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

rtk_entity rt_reserve_entity(rt_store *store, rt_slot_hints *hints, uint32_t kind, uint32_t born,
                             uint32_t digest) {
    return reserve_in(store, choose_page(store, hints, kind, false), kind, born, digest);
}

rtk_entity rt_reserve_hidden_entity(rt_store *store, rt_slot_hints *hints, uint32_t kind,
                                    uint32_t born, uint32_t digest) {
    return reserve_in(store, choose_page(store, hints, kind, true), kind, born, digest);
}

void rt_activate_entity(rt_store *store, rtk_entity entity) {
    rt_erase_row(store, RT_COLUMN_RESERVED, entity.slot);
    rtk_entity *row = rt_put_row(store, RT_COLUMN_ENTITIES, entity.slot);
    if (row) {
        *row = entity;
    }
}

static rt_scene_row *scene_row(rt_store *store, uint32_t column, uint32_t link) {
    return link ? rt_edit_row(store, column, link - 1) : NULL;
}

static void leave_scene(rt_store *store, uint32_t column, uint32_t member) {
    rt_scene_row *row = scene_row(store, column, member + 1);
    if (!row) {
        return;
    }
    rt_scene_row was = *row;
    *row = (rt_scene_row){.first_member = was.first_member};
    if ((row = scene_row(store, column, was.next))) {
        row->previous = was.previous;
    }
    if ((row = scene_row(store, column, was.previous))) {
        row->next = was.next;
    } else if ((row = scene_row(store, column, was.scene))) {
        row->first_member = was.next;
    }
}

static void vacate(rt_store *store, rt_slot_hints *hints, rtk_entity entity) {
    const rt_columns *columns = store->storage->columns;
    uint32_t page = entity.slot / RT_PAGE_ROWS;
    rt_vacant_row *vacant = rt_put_row(store, RT_COLUMN_VACANT, entity.slot);
    rt_page_row *use = rt_edit_row(store, RT_COLUMN_PAGES, slot_of_page_row(store, page));
    if (vacant && use) {
        vacant->generation = entity.generation;
        use->taken--;
        bool hidden = rt_is_hidden(columns, entity);
        uint32_t index = columns->hidden_scenes ? rt_index_of_page(page) : page;
        uint32_t *lowest = hint_for(hints, use->kind, hidden);
        *lowest = index < *lowest ? index : *lowest;
        uint32_t *empty = hidden ? &hints->empty_hidden : &hints->empty;
        if (use->taken == 0 && index < *empty) {
            *empty = index;
        }
    }
}

void rt_erase_entity(rt_store *store, rt_slot_hints *hints, rtk_entity entity) {
    const rt_columns *columns = store->storage->columns;
    leave_scene(store, RT_COLUMN_SCENES, entity.slot);
    if (columns->hidden_scenes) {
        leave_scene(store, columns->hidden_scenes, entity.slot);
    }
    rt_erase_row(store, RT_COLUMN_ENTITIES, entity.slot);
    rt_erase_row(store, RT_COLUMN_RESERVED, entity.slot);
    rt_erase_row(store, RT_COLUMN_SCENES, entity.slot);
    rt_erase_row(store, RT_COLUMN_SNAPS, entity.slot);
    for (uint32_t column = RT_FIRST_GAME_COLUMN; column < columns->count; column++) {
        if (columns->types[column]->role == RTK_ROLE_COMPONENT) {
            rt_erase_row(store, column, entity.slot);
        }
    }
    // A slot whose generations have run out stays taken, so that no handle is ever reused.
    if (entity.generation != UINT32_MAX) {
        vacate(store, hints, entity);
    }
}

// A hidden member's links are apart, so that they are neither hashed nor sent.
static uint32_t scene_column(const rt_store *store, uint32_t member) {
    const rt_columns *columns = store->storage->columns;
    return rt_is_hidden_page(columns, member / RT_PAGE_ROWS) ? columns->hidden_scenes
                                                             : RT_COLUMN_SCENES;
}

rtk_entity rt_scene_of(const rt_store *store, uint32_t member) {
    const rt_scene_row *links = rt_row(store, scene_column(store, member), member);
    const rtk_entity *scene =
        links && links->scene ? rt_row(store, RT_COLUMN_ENTITIES, links->scene - 1) : NULL;
    return scene ? *scene : (rtk_entity){0};
}

void rt_enter_scene(rt_store *store, uint32_t member, uint32_t scene) {
    uint32_t column = scene_column(store, member);
    rt_scene_row *row = rt_put_row(store, column, scene);
    if (!row) {
        return;
    }
    uint32_t next = row->first_member;
    row->first_member = member + 1;
    if ((row = rt_put_row(store, column, member))) {
        *row = (rt_scene_row){.scene = scene + 1, .next = next};
    }
    if ((row = scene_row(store, column, next))) {
        row->previous = member + 1;
    }
}

static rtk_entity take_member(rt_store *store, uint32_t column, uint32_t scene) {
    const rt_scene_row *row = rt_row(store, column, scene);
    uint32_t link = row ? row->first_member : 0;
    // A world that was loaded from bad bytes may have links that lead nowhere, or in a circle.
    row = link ? rt_row(store, column, link - 1) : NULL;
    const rtk_entity *member = row ? rt_row(store, RT_COLUMN_ENTITIES, link - 1) : NULL;
    if (!member || row->scene != scene + 1) {
        return (rtk_entity){0};
    }
    leave_scene(store, column, link - 1);
    return *member;
}

rtk_entity rt_take_scene_member(rt_store *store, uint32_t scene) {
    uint32_t hidden_scenes = store->storage->columns->hidden_scenes;
    rtk_entity member = take_member(store, RT_COLUMN_SCENES, scene);
    return member.generation || !hidden_scenes ? member : take_member(store, hidden_scenes, scene);
}
