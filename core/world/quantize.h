// Floats that are kept to a few bits across their range.
#ifndef RETICK_WORLD_QUANTIZE_H
#define RETICK_WORLD_QUANTIZE_H

#include "world/type.h"

// Values outside the range get its nearest end, and NaN its minimum.
uint32_t rt_quantize(const rtk_field *field, float value);
float rt_dequantize(const rtk_field *field, uint32_t step);

// Rounds all the quantized fields of a value, as sending it would.
void rt_round_value(const rt_type *type, void *value);

#endif
