// Hides a correction's jump from views by keeping it as an offset that decays.
#include "local/smoothing.h"

#include <string.h>

// A jump is forgotten once this share of it is left.
#define NEGLIGIBLE 0.0005F

typedef struct offset {
    rtk_entity holder;
    uint32_t snap_count;
    float left;     // of the latest jump
    float floats[]; // of each smoothed field in turn
} offset;

static const rtk_quat no_turn = {0, 0, 0, 1};

rt_idmap rt_offsets_for(rt_memory *memory, const rt_motion *motion) {
    return rt_idmap_of(memory, sizeof(offset) + motion->smoothed_floats * sizeof(float));
}

// Steps through the smoothed fields. Start with *mover as NULL and *floats at the offset's.
static bool next_smoothed(const rt_motion *motion, const rt_mover **mover, float **floats) {
    const rt_mover *first = RT_ITEMS(motion->movers, rt_mover);
    const rt_mover *end = first + RT_COUNT(motion->movers, rt_mover);
    *floats += *mover ? (*mover)->floats : 0;
    for (*mover = *mover ? *mover + 1 : first; *mover < end; ++*mover) {
        if ((*mover)->smooths) {
            return true;
        }
    }
    return false;
}

static bool has_jumped(const rt_motion *motion, const uint8_t *was, const uint8_t *is) {
    const rt_mover *movers = RT_ITEMS(motion->movers, rt_mover);
    for (uint32_t i = 0; i < RT_COUNT(motion->movers, rt_mover); i++) {
        uint32_t at = movers[i].offset;
        if (movers[i].smooths && memcmp(was + at, is + at, movers[i].floats * sizeof(float)) != 0) {
            return true;
        }
    }
    return false;
}

static void add_jump(offset *kept, const rt_motion *motion, const uint8_t *was, const uint8_t *is) {
    bool is_new = kept->left == 0;
    kept->left = 1;
    float *floats = kept->floats;
    for (const rt_mover *mover = NULL; next_smoothed(motion, &mover, &floats);) {
        const float *a = (const void *)(was + mover->offset);
        const float *b = (const void *)(is + mover->offset);
        if (mover->kind == RT_QUAT) {
            rtk_quat *turn = (rtk_quat *)floats;
            rtk_quat back =
                rtk_quat_multiply(*(const rtk_quat *)a, (rtk_quat){-b[0], -b[1], -b[2], b[3]});
            *turn = is_new ? back : rtk_quat_multiply(*turn, back);
            continue;
        }
        for (uint32_t i = 0; i < mover->floats; i++) {
            floats[i] += mover->kind == RT_ANGLE ? rtk_angle_between(b[i], a[i]) : a[i] - b[i];
        }
    }
}

static void correct_page(rt_idmap *offsets, rt_blender *shown, rt_blender *corrected,
                         rt_blender *across, uint32_t column, uint32_t page) {
    const rt_motion *motion = &shown->motions[column];
    rt_mask steady = rt_steady_rows(across, column, page);
    rt_mask rows = *rt_present(rt_page_at(corrected->to, column, page));
    for (uint32_t row; rt_mask_take(&rows, &row);) {
        uint32_t slot = page * RT_PAGE_ROWS + row;
        rtk_entity holder = rt_holder_of(corrected->to, column, slot);
        if (!rt_mask_has(&steady, row)) {
            rt_idmap_remove(offsets, holder);
            continue;
        }
        const uint8_t *was = rt_blended_row(shown, column, slot);
        const uint8_t *is = rt_blended_row(corrected, column, slot);
        offset *kept = has_jumped(motion, was, is) ? rt_idmap_add(offsets, holder) : NULL;
        if (kept) {
            kept->snap_count = rt_snap_count(corrected->to, slot);
            add_jump(kept, motion, was, is);
        }
    }
}

// A blended value depends on both ticks, and on the columns that can stop an entity's blending.
static bool shares_page(const rt_blender *shown, const rt_blender *corrected, uint32_t column,
                        uint32_t page) {
    for (uint32_t i = 0; i < shown->columns->count; i++) {
        bool matters = i == column || i == RT_COLUMN_ENTITIES || i == RT_COLUMN_SNAPS ||
                       shown->motions[i].teleports;
        if (matters && (rt_page_at(shown->to, i, page) != rt_page_at(corrected->to, i, page) ||
                        rt_page_at(shown->from, i, page) != rt_page_at(corrected->from, i, page))) {
            return false;
        }
    }
    return true;
}

void rt_add_corrections(rt_idmap *offsets, rt_blender *shown, rt_blender *corrected,
                        rt_blender *across) {
    for (uint32_t column = RT_FIRST_GAME_COLUMN; column < shown->columns->count; column++) {
        rt_changed_pages pages = {0};
        while (shown->motions[column].smoothed_floats &&
               rt_next_changed_in(corrected->to, &(rt_store){0}, column, &pages)) {
            if (!shares_page(shown, corrected, column, pages.page)) {
                correct_page(&offsets[column], shown, corrected, across, column, pages.page);
            }
        }
    }
}

static bool still_applies(const offset *kept, rt_blender *presented, uint32_t column) {
    uint32_t slot = kept->holder.slot;
    const rt_store *world = presented->to;
    if (!rt_row(world, column, slot) ||
        !rtk_same_entity(rt_holder_of(world, column, slot), kept->holder) ||
        (kept->holder.generation && rt_snap_count(world, slot) != kept->snap_count)) {
        return false;
    }
    rt_mask steady = rt_steady_rows(presented, column, slot / RT_PAGE_ROWS);
    return !presented->from->root || rt_mask_has(&steady, slot % RT_PAGE_ROWS);
}

static void shrink(offset *kept, const rt_motion *motion, float share) {
    kept->left *= share;
    float *floats = kept->floats;
    for (const rt_mover *mover = NULL; next_smoothed(motion, &mover, &floats);) {
        if (mover->kind == RT_QUAT) {
            *(rtk_quat *)floats = rtk_quat_blend(no_turn, *(rtk_quat *)floats, share);
            continue;
        }
        for (uint32_t i = 0; i < mover->floats; i++) {
            floats[i] *= share;
        }
    }
}

void rt_decay_offsets(rt_idmap *offsets, rt_blender *presented, float share) {
    for (uint32_t column = RT_FIRST_GAME_COLUMN; column < presented->columns->count; column++) {
        for (uint32_t i = offsets[column].count; i-- > 0;) {
            offset *kept = rt_idmap_at(&offsets[column], i);
            shrink(kept, &presented->motions[column], share);
            if (kept->left < NEGLIGIBLE || !still_applies(kept, presented, column)) {
                rt_idmap_remove(&offsets[column], kept->holder);
            }
        }
    }
}

void rt_apply_offset(const rt_idmap *offsets, const rt_motion *motion, rtk_entity holder,
                     uint8_t *value) {
    offset *kept = rt_idmap_find(offsets, holder);
    if (!kept) {
        return;
    }
    float *floats = kept->floats;
    for (const rt_mover *mover = NULL; next_smoothed(motion, &mover, &floats);) {
        float *seen = (void *)(value + mover->offset);
        if (mover->kind == RT_QUAT) {
            *(rtk_quat *)seen = rtk_quat_multiply(*(rtk_quat *)floats, *(rtk_quat *)seen);
            continue;
        }
        for (uint32_t i = 0; i < mover->floats; i++) {
            seen[i] += floats[i];
        }
    }
}
