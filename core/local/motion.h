// The fields of a type that move between ticks, as one flat list, and blending a value by it.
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
    uint32_t smoothed_floats;
} rt_motion;

void rt_motion_init(rt_motion *motion, rt_memory *memory, const rt_type *type);

// `out` starts as a copy of `to`.
void rt_blend_value(const rt_motion *motion, uint8_t *out, const uint8_t *from, const uint8_t *to,
                    float t);
bool rt_has_teleported(const rt_motion *motion, const uint8_t *from, const uint8_t *to);

#endif
