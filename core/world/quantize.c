// Floats that are kept to a few bits across their range.
#include "world/quantize.h"

#include "world/walk.h"

#include <string.h>

// A range around zero gives up one step, so that zero itself is one of them.
static uint32_t last_step(const rtk_field *field) {
    return (UINT32_C(1) << field->bits) - (field->min == -field->max && field->bits > 1 ? 2 : 1);
}

uint32_t rt_quantize(const rtk_field *field, float value) {
    double share = ((double)value - field->min) / (field->max - field->min);
    uint32_t step = rtk_to_uint32(share * last_step(field) + 0.5);
    return step < last_step(field) ? step : last_step(field);
}

float rt_dequantize(const rtk_field *field, uint32_t step) {
    double share = step < last_step(field) ? (double)step / last_step(field) : 1;
    return (float)(field->min * (1 - share) + field->max * share);
}

static bool round_leaf(rt_walk *walk, const rt_leaf *leaf) {
    (void)walk;
    if (leaf->field->bits && !leaf->bookkeeping) {
        float *number = (void *)leaf->left; // the walk is over the caller's own writable value
        *number = rt_dequantize(leaf->field, rt_quantize(leaf->field, *number));
    }
    return true;
}

void rt_round_value(const rt_type *type, void *value) {
    if (type->has_quantized) {
        rt_walk walk = {.leaf = round_leaf};
        rt_walk_values(&walk, type, value, value);
    }
}

void rt_round_item(const rtk_field *field, const rt_type *nested, void *item) {
    if (nested) {
        rt_round_value(nested, item);
    }
    float *numbers = item;
    for (uint32_t i = 0; field->bits && i < rt_float_count(field->values.kind); i++) {
        numbers[i] = rt_dequantize(field, rt_quantize(field, numbers[i]));
    }
}
