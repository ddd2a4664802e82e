// Buttons, sliders and panels: their identity across frames, their values and their shapes.
#include "local/call.h"
#include "world/hash.h"

#include <math.h>
#include <string.h>

typedef struct equal_widgets {
    rtk_entity key;
    uint32_t count;
} equal_widgets;

// ---- Themes

static rtk_color either(rtk_color given, rtk_color fallback) {
    return given ? given : fallback;
}

// False if the theme has no struct_size.
static bool complete_theme(rtk_theme *theme, const rtk_theme *given) {
    bool is_valid = rt_copy_desc(theme, sizeof *theme, given);
    theme->panel = either(theme->panel, 0x1c2029e6);
    theme->normal = either(theme->normal, 0x394152ff);
    theme->hovered = either(theme->hovered, 0x4a546aff);
    theme->held = either(theme->held, 0x2b313eff);
    theme->disabled = either(theme->disabled, 0x2a2d34ff);
    theme->accent = either(theme->accent, 0x3d78d8ff);
    theme->text = either(theme->text, 0xffffffff);
    theme->disabled_text = either(theme->disabled_text, 0x868b96ff);
    theme->text_height = theme->text_height > 0 ? theme->text_height : 16;
    return is_valid;
}

void rt_widgets_init(rt_display *display, rt_memory *memory) {
    display->widgets = rt_growing(memory);
    display->equal_widgets = rt_idmap_of(memory, sizeof(equal_widgets));
    complete_theme(&display->theme, NULL);
}

rtk_status rtk_set_theme(rtk_frame *frame, const rtk_theme *given) {
    rt_local *local = rt_local_of(frame);
    rtk_theme theme = {0};
    if (!complete_theme(&theme, given)) {
        return rt_fail(rt_local_errors(local), RTK_MISUSE, "the theme has no struct_size");
    }
    local->display.theme = theme;
    return RTK_OK;
}

// ---- Shapes

static void draw_box(rtk_frame *frame, rtk_rect area, rtk_color color, const rtk_theme *theme) {
    rtk_vec3 center = rtk_v3(area.x + area.width / 2, area.y + area.height / 2, 0);
    rtk_shape *shape = rt_add_shape(frame, RTK_SHAPE_RECT, color, center, 0);
    if (shape) {
        shape->on_screen = true;
        shape->extent = rtk_v2(area.width, area.height);
        shape->corner_radius = rtk_min(theme->corner_radius, rtk_min(area.width, area.height) / 2);
    }
}

// The runtime has no font, so it takes a character to be half as wide as it is high.
static void draw_label(rtk_frame *frame, const rtk_widget *widget, const rtk_theme *theme) {
    uint32_t characters = 0;
    for (const char *at = widget->label; *at; at++) {
        characters += ((uint8_t)*at & 0xc0) != 0x80;
    }
    rtk_rect area = widget->area;
    rtk_vec2 size = rtk_v2((float)characters * theme->text_height / 2, theme->text_height);
    rtk_vec3 corner =
        rtk_v3(area.x + (area.width - size.x) / 2, area.y + (area.height - size.y) / 2, 0);
    rtk_color color = widget->disabled ? theme->disabled_text : theme->text;
    rtk_shape *shape = rt_add_shape(frame, RTK_SHAPE_TEXT, color, corner, size.y);
    if (shape) {
        shape->on_screen = true;
        shape->text = widget->label;
        shape->extent = size;
    }
}

static rtk_color background_of(const rtk_widget *widget, const rtk_theme *theme) {
    // A button that is held with the pointer elsewhere won't be clicked, and shows that.
    bool is_pushed = widget->held && (widget->hovered || widget->kind == RTK_WIDGET_SLIDER);
    return widget->kind == RTK_WIDGET_PANEL ? theme->panel
           : widget->disabled               ? theme->disabled
           : is_pushed || widget->used      ? theme->held
           : widget->hovered                ? theme->hovered
                                            : theme->normal;
}

static void draw_widget(rtk_frame *frame, const rtk_widget *widget, const rtk_theme *theme) {
    draw_box(frame, widget->area, background_of(widget, theme), theme);
    if (widget->kind == RTK_WIDGET_SLIDER && widget->value > widget->min) {
        rtk_rect filled = widget->area;
        if (widget->value < widget->max) {
            filled.width *= (widget->value - widget->min) / (widget->max - widget->min);
        }
        draw_box(frame, filled, rtk_color_fade(theme->accent, widget->disabled ? 0.3F : 1), theme);
    }
    if (*widget->label) {
        draw_label(frame, widget, theme);
    }
}

// ---- Identity

// Returns 0 if memory ran out.
static uint64_t identify(rtk_frame *frame, const rtk_widget *widget) {
    rtk_entity entity = frame->entity;
    rtk_local_entity local_entity = frame->local_entity;
    uint64_t words[] = {(uint64_t)entity.slot << 32 | entity.generation,
                        (uint64_t)entity.born << 32 | entity.digest,
                        (uint64_t)local_entity.slot << 32 | local_entity.generation, widget->kind};
    uint64_t hash = rt_hash_words(words, RTK_COUNT_(words));
    hash = rt_hash_text(rt_hash_text(hash, widget->view), widget->name);
    equal_widgets *equals =
        rt_idmap_add(&rt_local_of(frame)->display.equal_widgets, rt_key_of(hash));
    // Traces hold these ids, so they must not change. None is 0 or UINT64_MAX.
    return equals ? (rt_hash_fold(hash, equals->count++) >> 1) + 1 : 0;
}

static const char *copy_text(rt_local *local, const char *text) {
    return text ? rt_arena_copy(&local->frame_arena, text, strlen(text) + 1) : "";
}

// NULL if there is no room.
static rtk_widget *list_widget(rtk_frame *frame, const rtk_widget_desc *desc) {
    rt_local *local = rt_local_of(frame);
    if (RT_COUNT(local->display.widgets, rtk_widget) >= RTK_MAX_WIDGETS) {
        rt_fail(rt_local_errors(local), RTK_LIMIT, "a frame has room for %d widgets",
                RTK_MAX_WIDGETS);
        return NULL;
    }
    rtk_widget widget = {.kind = desc->kind,
                         .area = desc->area,
                         .label = copy_text(local, desc->label),
                         .disabled = desc->disabled,
                         .view = rt_name_of_code(frame),
                         .entity = frame->entity};
    widget.name = desc->name ? copy_text(local, desc->name) : widget.label;
    widget.id = widget.label && widget.name ? identify(frame, &widget) : 0;
    rtk_widget *listed = widget.id ? RT_PUSH(local->display.widgets, rtk_widget) : NULL;
    if (listed) {
        *listed = widget;
    }
    return listed;
}

// ---- Behaviour

static float value_at(const rtk_widget_desc *desc, float x) {
    double share = desc->area.width > 0 ? ((double)x - desc->area.x) / desc->area.width : 0;
    if (!(share > 0) || share >= 1) {
        return share >= 1 ? desc->max : desc->min;
    }
    double above_min = share * ((double)desc->max - desc->min);
    if (desc->step > 0) {
        above_min = (double)rtk_to_int64(above_min / desc->step + 0.5) * desc->step;
    }
    return rtk_min((float)(desc->min + above_min), desc->max);
}

static void slide(rtk_frame *frame, rtk_widget *slider, const rtk_widget_desc *desc,
                  bool is_released) {
    if (is_released || slider->held) {
        float x =
            is_released ? rt_local_of(frame)->display.input.release_x : frame->devices->pointer.x;
        float value = value_at(desc, x);
        slider->used = value != *desc->value;
        *desc->value = value;
    }
    slider->value = *desc->value;
    slider->min = desc->min;
    slider->max = desc->max;
}

static const char *find_mistake(const rtk_widget_desc *desc) {
    if ((unsigned)desc->kind > RTK_WIDGET_PANEL) {
        return "there is no such kind of widget";
    }
    bool has_range = isfinite(desc->min) && isfinite(desc->max) && desc->min <= desc->max;
    return desc->kind == RTK_WIDGET_SLIDER && !(desc->value && has_range && isfinite(desc->step))
               ? "a slider needs a value, and a finite range whose min isn't above its max"
               : NULL;
}

bool rtk_add_widget(rtk_frame *frame, const rtk_widget_desc *given) {
    rt_local *local = rt_local_of(frame);
    const rt_display *display = &local->display;
    rtk_widget_desc desc;
    rtk_theme theme = display->theme;
    bool has_sizes = given && rt_copy_desc(&desc, sizeof desc, given) &&
                     (!desc.theme || complete_theme(&theme, desc.theme));
    const char *mistake =
        has_sizes ? find_mistake(&desc) : "the widget or its theme has no struct_size";
    if (mistake) {
        rt_fail(rt_local_errors(local), RTK_MISUSE, "%s", mistake);
        return false;
    }
    rtk_widget *widget = list_widget(frame, &desc);
    if (!widget) {
        return false;
    }
    bool is_released = !desc.disabled && widget->id == display->input.released_widget;
    widget->held = !desc.disabled && widget->id == display->input.held_widget;
    widget->hovered = widget->id == display->hovered_widget;
    widget->used = desc.kind == RTK_WIDGET_BUTTON && is_released;
    if (desc.kind == RTK_WIDGET_SLIDER) {
        slide(frame, widget, &desc, is_released);
    }
    draw_widget(frame, widget, &theme);
    return widget->used;
}

bool rtk_button(rtk_frame *frame, rtk_rect area, const char *label) {
    return rtk_add_widget(frame, &(rtk_widget_desc){sizeof(rtk_widget_desc), RTK_WIDGET_BUTTON,
                                                    area, .label = label});
}

bool rtk_slider(rtk_frame *frame, rtk_rect area, const char *label, float *value, float min,
                float max) {
    return rtk_add_widget(frame, &(rtk_widget_desc){sizeof(rtk_widget_desc), RTK_WIDGET_SLIDER,
                                                    area, label, .value = value, min, max});
}

void rtk_panel(rtk_frame *frame, rtk_rect area) {
    rtk_add_widget(frame,
                   &(rtk_widget_desc){sizeof(rtk_widget_desc), RTK_WIDGET_PANEL, .area = area});
}
