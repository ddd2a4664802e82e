// Blends two worlds for views. Each page is blended on first use, at most once in a frame.
#ifndef RETICK_LOCAL_BLEND_H
#define RETICK_LOCAL_BLEND_H

#include "local/motion.h"
#include "world/idmap.h"
#include "world/select.h"

// A row whose changes can wait, on its way from what views last saw to its confirmed value. Those
// two values follow it, each aligned.
typedef struct rt_update_blend {
    _Alignas(16) rtk_entity holder;
    uint32_t tick, gap; // of its latest update, and since the one before
    float age_ticks, length_ticks;
} rt_update_blend;

static inline uint8_t *rt_blend_start(const rt_update_blend *blend) {
    return (uint8_t *)(blend + 1);
}

static inline uint8_t *rt_blend_end(const rt_update_blend *blend, size_t size) {
    return rt_blend_start(blend) + rt_aligned(size);
}

// Sets the moving fields of `out`.
static inline void rt_blend_update(const rt_update_blend *blend, const rt_motion *motion,
                                   size_t size, uint8_t *out) {
    rt_blend_values(motion, out, rt_blend_start(blend), rt_blend_end(blend, size), size, 1,
                    blend->age_ticks / blend->length_ticks);
}

static inline bool rt_is_under_way(const rt_update_blend *blend) {
    return blend && blend->age_ticks < blend->length_ticks;
}

typedef struct rt_blender {
    const rt_columns *columns;
    const rt_motion *motions; // for each column
    rt_arena *arena;          // holds what is blended; reset it only before starting
    const rt_idmap *offsets;  // of corrections, for each column; or NULL
    const rt_idmap *updates;  // rt_update_blend, for each column; or NULL

    const rt_store *from, *to;
    float t;
    uint64_t round;
    rt_buffer *cache; // for each column, by page
} rt_blender;

// Fill in the first five members before this.
void rt_blender_init(rt_blender *blender, rt_memory *memory);
void rt_blender_free(rt_blender *blender, rt_memory *memory);
void rt_blender_start(rt_blender *blender, const rt_store *from, const rt_store *to, float t);

// Returns a blended row of `to`, within its blended page. NULL if it is absent.
const void *rt_blended_row(rt_blender *blender, uint32_t column, uint32_t slot);

// The rows of a column's page that neither are new nor jumped between the two worlds.
rt_mask rt_steady_rows(rt_blender *blender, uint32_t column, uint32_t page);

static inline uint32_t rt_snap_count(const rt_store *store, uint32_t slot) {
    const rt_snap_row *snap = rt_row(store, RT_COLUMN_SNAPS, slot);
    return snap ? snap->count : 0;
}

// The entity that has this row, or no entity for a singleton.
static inline rtk_entity rt_holder_of(const rt_store *store, uint32_t column, uint32_t slot) {
    const rtk_entity *entity = rt_row(store, RT_COLUMN_ENTITIES, slot);
    bool is_component = store->storage->columns->types[column]->role == RTK_ROLE_COMPONENT;
    return entity && is_component ? *entity : (rtk_entity){0};
}

#endif
