// Hides a correction's jump from views by keeping it as an offset that decays.
#ifndef RETICK_LOCAL_SMOOTHING_H
#define RETICK_LOCAL_SMOOTHING_H

#include "local/blend.h"

// A map for one column's offsets.
rt_idmap rt_offsets_for(rt_memory *memory, const rt_motion *motion);

// `shown` is what the last frame blended, and `corrected` the same moment as it has been run again.
// `across` blends from the later world of `shown` to the later world of `corrected`.
void rt_add_corrections(rt_idmap *offsets, rt_blender *shown, rt_blender *corrected,
                        rt_blender *across);

// Shrinks them to this share, and drops those of entities that are gone or have jumped.
void rt_decay_offsets(rt_idmap *offsets, rt_blender *presented, float share);

void rt_apply_offset(const rt_idmap *offsets, const rt_motion *motion, rtk_entity holder,
                     uint8_t *value);

#endif
