// Colours, and functions on them that give the same bits on every platform.
#ifndef RETICK_COLOR_H
#define RETICK_COLOR_H

#include <retick/math.h>

RTK_BEGIN_C

typedef uint32_t rtk_color; // 0xRRGGBBAA

// Every number here runs from 0 to 1 and is clamped to that, except that a hue wraps around.
RTK_API rtk_color rtk_rgba(float red, float green, float blue, float alpha);
RTK_API rtk_color rtk_hsva(float hue, float saturation, float value, float alpha);
// Red, green, blue and alpha.
RTK_API rtk_vec4 rtk_color_channels(rtk_color color);
RTK_API rtk_color rtk_color_lerp(rtk_color from, rtk_color to, float t);
RTK_API rtk_color rtk_color_multiply(rtk_color a, rtk_color b);
// Multiplies its alpha.
RTK_API rtk_color rtk_color_fade(rtk_color color, float opacity);

RTK_END_C

#endif
