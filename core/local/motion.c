// Lists the fields of a type that move between ticks, and blends values by that list.
#include "local/motion.h"

#include "world/bytes.h"

static void add_mover(rt_motion *motion, rt_mover mover) {
    if (mover.blends || mover.smooths || mover.teleport > 0) {
        rt_put_bytes(&motion->movers, &mover, sizeof mover);
        motion->blends |= mover.blends;
        motion->teleports |= mover.teleport > 0;
        motion->smoothed_floats += mover.smooths ? mover.floats : 0;
    }
}

static rt_mover_kind mover_kind(const rtk_field *field) {
    switch (field->values.kind) {
    case RTK_KIND_DOUBLE: return RT_DOUBLE;
    case RTK_KIND_QUAT: return RT_QUAT;
    default: return field->flags & RTK_ROTATION ? RT_ANGLE : RT_FLOATS;
    }
}

// Containers are left out, because their items can't be matched with those of the previous tick.
static void add_type(rt_motion *motion, const rt_type *type, uint32_t base, bool blends) {
    if (type->blend) {
        add_mover(motion, (rt_mover){RT_CUSTOM, base, .blends = blends, .custom = type->blend});
    }
    for (uint32_t i = 0; i < type->info.field_count; i++) {
        const rtk_field *field = &type->info.fields[i];
        uint32_t floats = rt_float_count(field->values.kind);
        bool field_blends = blends && !type->blend && !(field->flags & RTK_NO_BLEND);
        bool moves = floats || type->nested[i] || field->values.kind == RTK_KIND_DOUBLE;
        for (uint32_t item = 0; moves && field->form <= RTK_FORM_ARRAY && item < field->capacity;
             item++) {
            uint32_t offset = base + field->offset + item * field->values.size;
            if (type->nested[i]) {
                add_type(motion, type->nested[i], offset, field_blends);
            } else {
                add_mover(motion, (rt_mover){mover_kind(field), offset, floats, field_blends,
                                             field->flags & (RTK_POSITION | RTK_ROTATION),
                                             field->teleport, NULL});
            }
        }
    }
}

void rt_motion_init(rt_motion *motion, rt_memory *memory, const rt_type *type) {
    *motion = (rt_motion){.movers = rt_growing(memory)};
    add_type(motion, type, 0, true);
    rt_mover *movers = RT_ITEMS(motion->movers, rt_mover);
    size_t floats = 0;
    for (uint32_t i = 0; i < RT_COUNT(motion->movers, rt_mover); i++) {
        // With a send rate, one update has the movement of several ticks.
        movers[i].teleport *= type->info.priority ? (float)type->info.send_interval_ticks : 1;
        floats += movers[i].kind == RT_FLOATS && movers[i].blends ? movers[i].floats : 0;
    }
    motion->is_all_floats = floats * sizeof(float) == type->size;
}

// Selects with bit masks, because compilers don't vectorize a choice between floats that has
// arithmetic in it.
static inline float blend_float(float a, float b, float t) {
    union {
        float real;
        uint32_t bits;
    } between = {a + (b - a) * t}, end = {b};
    uint32_t is_still = 0U - (a == b);
    between.bits = (end.bits & is_still) | (between.bits & ~is_still);
    return between.real;
}

static void blend_floats(float *restrict out, const float *restrict a, const float *restrict b,
                         size_t count, float t) {
    size_t in_fours = count & ~(size_t)3; // a loop with no remainder is vectorized even at -O2
    for (size_t i = 0; i < in_fours; i++) {
        out[i] = blend_float(a[i], b[i], t);
    }
    for (size_t i = in_fours; i < count; i++) {
        out[i] = blend_float(a[i], b[i], t);
    }
}

static void blend_mover(const rt_mover *mover, void *out, const void *from, const void *to,
                        float t) {
    const float *a = from;
    const float *b = to;
    switch (mover->kind) {
    case RT_FLOATS: blend_floats(out, a, b, mover->floats, t); break;
    case RT_DOUBLE: {
        double start = *(const double *)from;
        double end = *(const double *)to;
        *(double *)out = start == end ? end : start + (end - start) * t;
        break;
    }
    case RT_ANGLE: *(float *)out = *a + rtk_angle_between(*a, *b) * t; break;
    case RT_QUAT:
        *(rtk_quat *)out = rtk_quat_blend(*(const rtk_quat *)from, *(const rtk_quat *)to, t);
        break;
    case RT_CUSTOM: mover->custom(out, from, to, t); break;
    }
}

static void blend_value(const rt_motion *motion, uint8_t *out, const uint8_t *from,
                        const uint8_t *to, float t) {
    const rt_mover *movers = RT_ITEMS(motion->movers, rt_mover);
    for (uint32_t i = 0; i < RT_COUNT(motion->movers, rt_mover); i++) {
        uint32_t at = movers[i].offset;
        if (movers[i].blends) {
            blend_mover(&movers[i], out + at, from + at, to + at, t);
        }
    }
}

void rt_blend_values(const rt_motion *motion, uint8_t *out, const uint8_t *from, const uint8_t *to,
                     size_t size, uint32_t count, float t) {
    if (motion->is_all_floats) {
        blend_floats((void *)out, (const void *)from, (const void *)to,
                     count * size / sizeof(float), t);
        return;
    }
    for (size_t at = 0; at < count * size; at += size) {
        if (memcmp(from + at, to + at, size) != 0) {
            blend_value(motion, out + at, from + at, to + at, t);
        }
    }
}

bool rt_has_teleported(const rt_motion *motion, const uint8_t *from, const uint8_t *to) {
    const rt_mover *movers = RT_ITEMS(motion->movers, rt_mover);
    for (uint32_t i = 0; i < RT_COUNT(motion->movers, rt_mover); i++) {
        const float *a = (const void *)(from + movers[i].offset);
        const float *b = (const void *)(to + movers[i].offset);
        float squared = 0;
        for (uint32_t axis = 0; movers[i].teleport > 0 && axis < movers[i].floats; axis++) {
            squared += (b[axis] - a[axis]) * (b[axis] - a[axis]);
        }
        if (squared > movers[i].teleport * movers[i].teleport) {
            return true;
        }
    }
    return false;
}
