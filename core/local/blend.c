// Blending two worlds, a page at a time.
#include "local/blend.h"

#include "local/smoothing.h"

#include <string.h>

typedef struct cached {
    uint64_t round;
    const void *made; // a page's rows or, under the entity table's column, its steady entities
} cached;

void rt_blender_init(rt_blender *blender, rt_memory *memory) {
    blender->cache = rt_alloc(memory, blender->columns->count * sizeof(rt_buffer));
    for (uint32_t i = 0; blender->cache && i < blender->columns->count; i++) {
        blender->cache[i] = rt_growing(memory);
    }
}

void rt_blender_free(rt_blender *blender, rt_memory *memory) {
    if (!blender->cache) {
        return;
    }
    for (uint32_t i = 0; i < blender->columns->count; i++) {
        rt_buffer_free(&blender->cache[i]);
    }
    rt_free(memory, blender->cache, blender->columns->count * sizeof(rt_buffer));
}

void rt_blender_start(rt_blender *blender, const rt_store *from, const rt_store *to, float t) {
    blender->from = from;
    blender->to = to;
    blender->t = t;
    blender->round++;
}

static const void *recall(const rt_blender *blender, uint32_t column, uint32_t page) {
    const cached *known = RT_ITEMS(blender->cache[column], cached);
    return page < RT_COUNT(blender->cache[column], cached) && known[page].round == blender->round
               ? known[page].made
               : NULL;
}

static void remember(rt_blender *blender, uint32_t column, uint32_t page, const void *made) {
    if (rt_buffer_reach(&blender->cache[column], (page + 1) * sizeof(cached))) {
        RT_ITEMS(blender->cache[column], cached)[page] = (cached){blender->round, made};
    }
}

static void drop_teleported(const rt_blender *blender, uint32_t column, uint32_t page,
                            rt_mask *steady) {
    const rt_motion *motion = &blender->motions[column];
    const rt_page *from = motion->teleports ? rt_page_at(blender->from, column, page) : NULL;
    const rt_page *to = from ? rt_page_at(blender->to, column, page) : NULL;
    if (!to || from == to) {
        return;
    }
    rt_mask both = from->present;
    rt_mask_keep(&both, &to->present);
    size_t size = blender->columns->types[column]->size;
    for (uint32_t row; rt_mask_take(&both, &row);) {
        if (rt_has_teleported(motion, from->rows + row * size, to->rows + row * size)) {
            rt_mask_clear(steady, row);
        }
    }
}

// A jump in one component stops the blending of all of the entity's components, so that they stay
// consistent.
static rt_mask steady_entities(rt_blender *blender, uint32_t page) {
    const rt_mask *known = recall(blender, RT_COLUMN_ENTITIES, page);
    if (known) {
        return *known;
    }
    rt_mask steady = *rt_present(rt_page_at(blender->to, RT_COLUMN_ENTITIES, page));
    rt_keep_same_entities(blender->from, blender->to, page, &steady);
    if (rt_page_at(blender->from, RT_COLUMN_SNAPS, page) !=
        rt_page_at(blender->to, RT_COLUMN_SNAPS, page)) {
        rt_mask rows = steady;
        for (uint32_t row; rt_mask_take(&rows, &row);) {
            uint32_t slot = page * RT_PAGE_ROWS + row;
            if (rt_snap_count(blender->from, slot) != rt_snap_count(blender->to, slot)) {
                rt_mask_clear(&steady, row);
            }
        }
    }
    for (uint32_t column = RT_FIRST_GAME_COLUMN; column < blender->columns->count; column++) {
        if (blender->columns->types[column]->role == RTK_ROLE_COMPONENT) {
            drop_teleported(blender, column, page, &steady);
        }
    }
    remember(blender, RT_COLUMN_ENTITIES, page,
             rt_arena_copy(blender->arena, &steady, sizeof steady));
    return steady;
}

rt_mask rt_steady_rows(rt_blender *blender, uint32_t column, uint32_t page) {
    rt_mask steady = *rt_present(rt_page_at(blender->to, column, page));
    rt_mask_keep(&steady, rt_present(rt_page_at(blender->from, column, page)));
    if (blender->columns->types[column]->role == RTK_ROLE_COMPONENT) {
        rt_mask entities = steady_entities(blender, page);
        rt_mask_keep(&steady, &entities);
    } else {
        drop_teleported(blender, column, page, &steady);
    }
    return steady;
}

static const uint8_t *blend_page(rt_blender *blender, uint32_t column, uint32_t page,
                                 const rt_page *to) {
    const rt_motion *motion = &blender->motions[column];
    const rt_page *from = rt_page_at(blender->from, column, page);
    bool blends = motion->blends && from && from != to && blender->t < 1;
    bool smooths = blender->offsets && blender->offsets[column].count;
    size_t size = blender->columns->types[column]->size;
    bool has_updates = blender->updates && blender->updates[column].count;
    uint8_t *rows = blends || smooths || has_updates
                        ? rt_arena_copy(blender->arena, to->rows, rt_mask_end(&to->present) * size)
                        : NULL;
    if (!rows) {
        return to->rows;
    }
    rt_mask steady = rt_steady_rows(blender, column, page);
    for (uint32_t first, count; blends && rt_mask_take_run(&steady, &first, &count);) {
        size_t at = first * size;
        rt_blend_values(motion, rows + at, from->rows + at, to->rows + at, size, count, blender->t);
    }
    rt_mask present = to->present;
    for (uint32_t row; (smooths || has_updates) && rt_mask_take(&present, &row);) {
        rtk_entity holder = rt_holder_of(blender->to, column, page * RT_PAGE_ROWS + row);
        const rt_update_blend *update =
            has_updates ? rt_idmap_find(&blender->updates[column], holder) : NULL;
        if (update) {
            memcpy(rows + row * size, to->rows + row * size, size);
        }
        if (rt_is_under_way(update)) {
            rt_blend_update(update, motion, size, rows + row * size);
        } else if (smooths && !update) {
            rt_apply_offset(&blender->offsets[column], motion, holder, rows + row * size);
        }
    }
    return rows;
}

const void *rt_blended_row(rt_blender *blender, uint32_t column, uint32_t slot) {
    uint32_t page = slot / RT_PAGE_ROWS;
    const rt_page *to = rt_page_at(blender->to, column, page);
    if (!to || !rt_mask_has(&to->present, slot % RT_PAGE_ROWS)) {
        return NULL;
    }
    const uint8_t *rows = recall(blender, column, page);
    if (!rows) {
        rows = blend_page(blender, column, page, to);
        remember(blender, column, page, rows);
    }
    return rows + (size_t)(slot % RT_PAGE_ROWS) * blender->columns->types[column]->size;
}
