// Setting up what a frame's views see: the blends of both worlds, and the corrections to smooth.
#include "local/call.h"
#include "local/smoothing.h"

#define EACH_BLENDER(local)                                                                        \
    {                                                                                              \
        &(local)->predicted, &(local)->verified, &(local)->before_correction,                      \
            &(local)->after_correction, &(local)->across_correction, NULL                          \
    }

void rt_interpolation_init(rt_local *local) {
    rt_memory *memory = rt_local_memory(local);
    const rt_columns *columns = &local->game->schema.columns[RT_MATCH];
    local->motions = rt_alloc(memory, columns->count * sizeof(rt_motion));
    local->offsets = local->motions ? rt_alloc(memory, columns->count * sizeof(rt_idmap)) : NULL;
    for (uint32_t i = 0; local->offsets && i < columns->count; i++) {
        rt_motion_init(&local->motions[i], memory, columns->types[i]);
        local->offsets[i] = rt_offsets_for(memory, &local->motions[i]);
        local->smooths |= local->motions[i].smoothed_floats > 0;
    }
    rt_blender *blenders[] = EACH_BLENDER(local);
    for (rt_blender **blender = blenders; *blender; blender++) {
        **blender = (rt_blender){columns, local->motions, &local->frame_arena, .offsets = NULL};
        rt_blender_init(*blender, memory);
    }
    local->predicted.offsets = local->offsets;
    rt_update_blends_init(local);
    local->predicted.updates = local->verified.updates = local->updates;
}

static void replace(const rtk_world **kept, const rtk_world *world) {
    world = rtk_world_retain(world);
    rtk_world_release(*kept);
    *kept = world;
}

void rt_interpolation_forget_match(rt_local *local) {
    replace(&local->corrected, NULL);
    replace(&local->corrected_previous, NULL);
    replace(&local->verified_from, NULL);
    rt_update_blends_clear(local);
    for (uint32_t i = 0; local->offsets && i < local->predicted.columns->count; i++) {
        rt_idmap_free(&local->offsets[i]);
    }
}

void rt_interpolation_free(rt_local *local) {
    rt_memory *memory = rt_local_memory(local);
    uint32_t count = local->predicted.columns->count;
    rt_interpolation_forget_match(local);
    rt_update_blends_free(local);
    rt_blender *blenders[] = EACH_BLENDER(local);
    for (rt_blender **blender = blenders; *blender; blender++) {
        rt_blender_free(*blender, memory);
    }
    for (uint32_t i = 0; local->motions && i < count; i++) {
        rt_buffer_free(&local->motions[i].movers);
    }
    rt_free(memory, local->motions, count * sizeof(rt_motion));
    rt_free(memory, local->offsets, count * sizeof(rt_idmap));
}

void rt_interpolation_note(rt_local *local, const rtk_note *note) {
    const rtk_world *presented = local->shown.presented;
    bool makes_world = note->kind == RTK_NOTE_TICK_END || note->kind == RTK_NOTE_WORLD;
    if (!makes_world || !local->smooths || !presented) {
        return;
    }
    if (note->tick == presented->tick) {
        replace(&local->corrected, note->world);
    } else if (note->tick == presented->tick - 1) {
        replace(&local->corrected_previous, note->world);
    }
}

// `after` is what takes the place of the last frame.
static void keep_corrections(rt_local *local, const rt_presentation *before,
                             const rt_presentation *after) {
    const rt_store *was = rt_store_of(before->presented);
    const rt_store *is = rt_store_of(after->presented);
    rt_blender_start(&local->before_correction, rt_store_of(before->previous), was, before->blend);
    rt_blender_start(&local->after_correction, rt_store_of(after->previous), is, after->blend);
    rt_blender_start(&local->across_correction, was, is, 1);
    rt_add_corrections(local->offsets, &local->before_correction, &local->after_correction,
                       &local->across_correction);
}

// Verified values are blended from the last confirmed world that was shown, at the tick rate.
static float advance_verified(rt_local *local, const rt_presentation *before) {
    if (local->shown.confirmed != before->confirmed) {
        replace(&local->verified_from, before->confirmed);
        local->verified_ticks = 0;
    }
    if (!local->verified_from) {
        return 1;
    }
    float span = (float)(local->shown.confirmed->tick - local->verified_from->tick);
    local->verified_ticks =
        rtk_min(span, local->verified_ticks + local->frame.dt * (float)local->game->info.tick_rate);
    return span > 0 ? local->verified_ticks / span : 1;
}

void rt_interpolation_begin_frame(rt_local *local, const rt_presentation *before) {
    const rt_presentation *shown = &local->shown;
    if (local->smooths && before->presented && shown->presented &&
        rtk_ticks_after(shown->presented->tick, before->presented->tick) < 0) {
        keep_corrections(local, before, shown); // a pause took the predicted ticks back
    } else if (local->corrected) {
        rt_presentation corrected = *before;
        corrected.presented = local->corrected;
        corrected.previous =
            local->corrected_previous ? local->corrected_previous : before->previous;
        keep_corrections(local, before, &corrected);
    }
    replace(&local->corrected, NULL);
    replace(&local->corrected_previous, NULL);
    rt_advance_update_blends(local, before->confirmed);
    rt_blender_start(&local->predicted, rt_store_of(shown->previous), rt_store_of(shown->presented),
                     shown->blend);
    if (local->smooths) {
        rt_decay_offsets(local->offsets, &local->predicted,
                         rtk_exp(-local->frame.dt / local->game->smoothing_s));
    }
    float blend = advance_verified(local, before);
    rt_blender_start(&local->verified, rt_store_of(local->verified_from),
                     rt_store_of(shown->confirmed), blend);
}
