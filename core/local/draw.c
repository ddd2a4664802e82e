// The flat shapes of a frame's draw list.
#include "local/call.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    USUAL_TEXT_BYTES = 64
};

static const rtk_shape blank = {.rotation = {0, 0, 0, 1}};

// Filled in place, as a shape is large.
rtk_shape *rt_add_shape(rtk_frame *frame, rtk_shape_kind kind, rtk_color color, rtk_vec3 position,
                        float size) {
    const rt_local_call *call = (rt_local_call *)frame;
    rt_local *local = call->local;
    if (RT_COUNT(local->display.shapes, rtk_shape) >= RTK_MAX_SHAPES) {
        rt_fail(rt_local_errors(local), RTK_LIMIT, "a frame has room for %d shapes",
                RTK_MAX_SHAPES);
        return NULL;
    }

    rtk_shape *shape = RT_PUSH(local->display.shapes, rtk_shape);
    if (shape) {
        *shape = blank;
        shape->kind = kind;
        shape->on_screen = call->on_screen;
        shape->color = color;
        shape->position = position;
        shape->size = size;
        shape->view = rt_name_of_code(frame);
        shape->entity = frame->entity;
    }
    return shape;
}

static rtk_vec3 flat(rtk_vec2 point) {
    return rtk_v3(point.x, point.y, 0);
}

void rtk_draw_clear(rtk_frame *frame, rtk_color color) {
    rtk_shape *shape = rt_add_shape(frame, RTK_SHAPE_CLEAR, color, blank.position, 0);
    if (shape) {
        shape->on_screen = true;
    }
}

void rtk_draw_ellipse(rtk_frame *frame, rtk_vec2 center, rtk_vec2 radii, rtk_color color) {
    rtk_shape *shape = rt_add_shape(frame, RTK_SHAPE_ELLIPSE, color, flat(center), 0);
    if (shape) {
        shape->extent = radii;
    }
}

void rtk_draw_circle(rtk_frame *frame, rtk_vec2 center, float radius, rtk_color color) {
    rt_add_shape(frame, RTK_SHAPE_CIRCLE, color, flat(center), radius);
}

void rtk_draw_rect(rtk_frame *frame, rtk_vec2 center, rtk_vec2 size, rtk_color color) {
    rtk_shape *shape = rt_add_shape(frame, RTK_SHAPE_RECT, color, flat(center), 0);
    if (shape) {
        shape->extent = size;
    }
}

void rtk_draw_line(rtk_frame *frame, rtk_vec2 from, rtk_vec2 to, float width, rtk_color color) {
    rtk_shape *shape = rt_add_shape(frame, RTK_SHAPE_LINE, color, flat(from), width);
    if (shape) {
        shape->extent = to;
    }
}

void rtk_draw_text(rtk_frame *frame, rtk_vec2 corner, float height, rtk_color color,
                   const char *format, ...) {
    rt_arena *arena = &rt_local_of(frame)->frame_arena;
    char *text = rt_arena_alloc(arena, USUAL_TEXT_BYTES);
    va_list arguments;
    va_start(arguments, format);
    int length = text ? vsnprintf(text, USUAL_TEXT_BYTES, format, arguments) : -1;
    va_end(arguments);
    if (length >= USUAL_TEXT_BYTES && (text = rt_arena_alloc(arena, (size_t)length + 1))) {
        va_start(arguments, format);
        vsnprintf(text, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
    rtk_shape *shape = length >= 0 && text
                           ? rt_add_shape(frame, RTK_SHAPE_TEXT, color, flat(corner), height)
                           : NULL;
    if (shape) {
        shape->text = text;
    }
}

void rtk_draw_on_screen(rtk_frame *frame) {
    ((rt_local_call *)frame)->on_screen = true;
}
