// Blends two worlds for views. Each page is blended on first use, at most once in a frame.
#ifndef RETICK_LOCAL_BLEND_H
#define RETICK_LOCAL_BLEND_H

#include "local/motion.h"
#include "world/idmap.h"
#include "world/select.h"

typedef struct rt_blender {
    const rt_columns *columns;
    const rt_motion *motions; // for each column
    rt_arena *arena;          // holds what is blended; reset it only before starting
    const rt_idmap *offsets;  // of corrections, for each column; or NULL

    const rt_store *from, *to;
    float t;
    uint64_t round;
    rt_buffer *cache; // for each column, by page
} rt_blender;

// Fill in the first four members before this.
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
