// Makes and mixes colours.
#include <retick/color.h>

// NaN becomes 0.
static float within_one(float x) {
    return x > 0 ? rtk_min(x, 1) : 0;
}

static uint32_t to_byte(float channel) {
    return (uint32_t)((double)within_one(channel) * 255 + 0.5);
}

rtk_color rtk_rgba(float red, float green, float blue, float alpha) {
    return to_byte(red) << 24 | to_byte(green) << 16 | to_byte(blue) << 8 | to_byte(alpha);
}

// How much of a primary a hue has, from their distance in sixths of a turn.
static float share_of_primary(float sixths, float saturation) {
    float away = rtk_abs(sixths);
    return 1 - saturation * within_one(rtk_min(away, 6 - away) - 1);
}

rtk_color rtk_hsva(float hue, float saturation, float value, float alpha) {
    float part = (float)((double)hue - (double)rtk_to_int64(hue));
    float sixths = 6 * within_one(part < 0 ? part + 1 : part);
    saturation = within_one(saturation);
    value = within_one(value);
    return rtk_rgba(value * share_of_primary(sixths, saturation),
                    value * share_of_primary(sixths - 2, saturation),
                    value * share_of_primary(sixths - 4, saturation), alpha);
}

rtk_vec4 rtk_color_channels(rtk_color color) {
    return (rtk_vec4){(float)(color >> 24) / 255, (float)(color >> 16 & 255) / 255,
                      (float)(color >> 8 & 255) / 255, (float)(color & 255) / 255};
}

rtk_color rtk_color_lerp(rtk_color from, rtk_color to, float t) {
    rtk_vec4 a = rtk_color_channels(from);
    rtk_vec4 b = rtk_color_channels(to);
    t = within_one(t);
    return rtk_rgba(rtk_lerp(a.x, b.x, t), rtk_lerp(a.y, b.y, t), rtk_lerp(a.z, b.z, t),
                    rtk_lerp(a.w, b.w, t));
}

rtk_color rtk_color_multiply(rtk_color a, rtk_color b) {
    rtk_vec4 left = rtk_color_channels(a);
    rtk_vec4 right = rtk_color_channels(b);
    return rtk_rgba(left.x * right.x, left.y * right.y, left.z * right.z, left.w * right.w);
}

rtk_color rtk_color_fade(rtk_color color, float opacity) {
    return rtk_color_multiply(color, rtk_rgba(1, 1, 1, opacity));
}
