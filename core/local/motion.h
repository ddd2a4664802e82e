// Lists the fields of a type that move between ticks, and blends values by that list.
#ifndef RETICK_LOCAL_MOTION_H
#define RETICK_LOCAL_MOTION_H

#include "world/type.h"

typedef enum rt_mover_kind {
    RT_FLOATS,
    RT_DOUBLE,
    RT_ANGLE,
    RT_QUAT,
    RT_CUSTOM
} rt_mover_kind;

typedef struct rt_mover {
    rt_mover_kind kind;
    uint32_t offset, floats;
    bool blends, smooths;
    float teleport;
    rtk_blend_fn *custom;
} rt_mover;

typedef struct rt_motion {
    rt_buffer movers;
    bool blends, teleports;
    bool is_all_floats; // that blend plainly, so that a run of values is one array of them
    uint32_t smoothed_floats;
} rt_motion;

void rt_motion_init(rt_motion *motion, rt_memory *memory, const rt_type *type);

// Blends `count` values of `size` bytes. `out` starts as a copy of `to`.
void rt_blend_values(const rt_motion *motion, uint8_t *out, const uint8_t *from, const uint8_t *to,
                     size_t size, uint32_t count, float t);
bool rt_has_teleported(const rt_motion *motion, const uint8_t *from, const uint8_t *to);

#endif
