// Immediate-mode buttons and sliders. Local code calls a widget in each frame that should show it,
// and the call draws it as rectangles and text on the screen.
//
//     if (rtk_button(frame, rtk_rect_at(16, 16, 120, 32), "Build")) { ... }
//
// A press of any pointer button goes to the last widget that the latest frame drew at that point.
// Neither views nor the sampler see such a press in their devices.
#ifndef RETICK_WIDGETS_H
#define RETICK_WIDGETS_H

#include <retick/screen.h>

RTK_BEGIN_C

enum {
    RTK_MAX_WIDGETS = 1 << 16,   // in one frame
    RTK_MAX_WAITING_CLICKS = 16, // a frame takes one; clicks beyond these are lost
};

// Zero means the default, in every field.
typedef struct rtk_theme {
    uint32_t struct_size;
    rtk_color panel, normal, hovered, held, disabled; // backgrounds
    rtk_color accent;                                 // the filled part of a slider
    rtk_color text, disabled_text;
    float text_height; // 16
    float corner_radius;
} rtk_theme;

// Copies the theme for all later widgets, in this frame and the next ones. NULL is the default.
RTK_API rtk_status rtk_set_theme(rtk_frame *frame, const rtk_theme *theme);
// Takes rtk_theme's fields by name.
#define RTK_THEME(frame, ...) RTK_WITH_DESC_(rtk_theme, rtk_set_theme, frame, __VA_ARGS__)

// Returns true once for each press that began and ended on it.
RTK_API bool rtk_button(rtk_frame *frame, rtk_rect area, const char *label);
// From a press on it until the release, wherever the pointer goes, *value follows the pointer from
// `min` at its left edge to `max` at its right. Returns whether that changed *value.
RTK_API bool rtk_slider(rtk_frame *frame, rtk_rect area, const char *label, float *value, float min,
                        float max);
// A background, which keeps the pointer from the game and from earlier widgets.
RTK_API void rtk_panel(rtk_frame *frame, rtk_rect area);

typedef enum rtk_widget_kind {
    RTK_WIDGET_BUTTON = 0,
    RTK_WIDGET_SLIDER,
    RTK_WIDGET_PANEL,
} rtk_widget_kind;

typedef struct rtk_widget_desc {
    uint32_t struct_size;
    rtk_widget_kind kind;
    rtk_rect area;
    const char *label;
    // By default the label. From one frame to the next, a widget is known by its name, by the code
    // and the entity that drew it, and then by its order among equals. So give it a name if its
    // label changes.
    const char *name;
    bool disabled; // it takes the pointer, but does nothing
    float *value;
    float min, max;
    float step; // if above zero, a slider stops only at min plus whole steps, and at max
    const rtk_theme *theme; // in place of the machine's
} rtk_widget_desc;

// The general form of the three functions above.
RTK_API bool rtk_add_widget(rtk_frame *frame, const rtk_widget_desc *desc);

// A widget as a frame drew it. The runtime owns it, and it is valid until the next frame.
typedef struct rtk_widget {
    uint64_t id;
    rtk_widget_kind kind;
    rtk_rect area;
    const char *label, *name;
    bool disabled, hovered, held;
    bool used; // its call returned true
    float value, min, max;
    const char *view;
    rtk_entity entity;
} rtk_widget;

RTK_END_C

#endif
