// Floats that are kept to a few bits across their range.
#ifndef RETICK_WORLD_QUANTIZE_H
#define RETICK_WORLD_QUANTIZE_H

#include "world/type.h"

// Values outside the range get its nearest end, and NaN its minimum.
uint32_t rt_quantize(const rtk_field *field, float value);
float rt_dequantize(const rtk_field *field, uint32_t step);

// Rounds all the quantized fields of a value, as sending it would. The items of dynamic containers
// are left to the second function, as they are frozen.
void rt_round_value(const rt_type *type, void *value);
void rt_round_item(const rtk_field *field, const rt_type *nested, void *item);

#endif
