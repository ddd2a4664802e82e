// The draw list of a frame.
#include "local/call.h"

#include <stdarg.h>
#include <stdio.h>

static const rtk_quat upright = {0, 0, 0, 1};

static void draw(rtk_frame *frame, rtk_shape shape) {
    const rt_local_call *call = (rt_local_call *)frame;
    rt_local *local = call->local;
    if (RT_COUNT(local->shapes, rtk_shape) >= RTK_MAX_SHAPES) {
        rt_fail(rt_local_errors(local), RTK_LIMIT, "a frame has room for %d shapes",
                RTK_MAX_SHAPES);
        return;
    }
    shape.on_screen = call->on_screen;
    shape.rotation = shape.kind == RTK_SHAPE_MESH ? shape.rotation : upright;
    shape.view = call->code ? call->code->declaration.name : "task";
    shape.entity = frame->entity;
    rtk_shape *place = RT_PUSH(local->shapes, rtk_shape);
    if (place) {
        *place = shape;
    }
}

static rtk_vec3 flat(rtk_vec2 point) {
    return rtk_v3(point.x, point.y, 0);
}

void rtk_draw_circle(rtk_frame *frame, rtk_vec2 center, float radius, rtk_color color) {
    draw(frame,
         (rtk_shape){RTK_SHAPE_CIRCLE, .color = color, .position = flat(center), .size = radius});
}

void rtk_draw_rect(rtk_frame *frame, rtk_vec2 center, rtk_vec2 size, rtk_color color) {
    draw(frame,
         (rtk_shape){RTK_SHAPE_RECT, .color = color, .position = flat(center), .extent = size});
}

void rtk_draw_line(rtk_frame *frame, rtk_vec2 from, rtk_vec2 to, float width, rtk_color color) {
    draw(frame, (rtk_shape){RTK_SHAPE_LINE, .color = color, .position = flat(from), .extent = to,
                            .size = width});
}

void rtk_draw_text(rtk_frame *frame, rtk_vec2 corner, float height, rtk_color color,
                   const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text =
        length < 0 ? NULL : rt_arena_alloc(&rt_local_of(frame)->frame_arena, (size_t)length + 1);
    if (text) {
        va_start(arguments, format);
        vsnprintf(text, (size_t)length + 1, format, arguments);
        va_end(arguments);
        draw(frame, (rtk_shape){RTK_SHAPE_TEXT, .color = color, .position = flat(corner),
                                .size = height, .text = text});
    }
}

static bool is_whole(const rtk_mesh *mesh) {
    if (!mesh || mesh->index_count % 3 || (mesh->vertex_count && !mesh->vertices) ||
        (mesh->index_count && !mesh->indices)) {
        return false;
    }
    for (uint32_t i = 0; i < mesh->index_count; i++) {
        if (mesh->indices[i] >= mesh->vertex_count) {
            return false;
        }
    }
    return true;
}

void rtk_draw_mesh(rtk_frame *frame, const rtk_mesh *mesh, rtk_vec3 position, rtk_quat rotation,
                   float scale, rtk_color color) {
    rt_local *local = rt_local_of(frame);
    if (!is_whole(mesh)) {
        rt_fail(rt_local_errors(local), RTK_MISUSE,
                "a mesh needs three indices for each triangle, each below its vertex_count");
        return;
    }
    rtk_mesh copy = *mesh;
    copy.vertices =
        rt_arena_copy(&local->frame_arena, mesh->vertices, mesh->vertex_count * sizeof(rtk_vec3));
    copy.indices =
        rt_arena_copy(&local->frame_arena, mesh->indices, mesh->index_count * sizeof(uint32_t));
    if (copy.vertices && copy.indices) {
        draw(frame, (rtk_shape){RTK_SHAPE_MESH, .color = color, .position = position, .size = scale,
                                .rotation = rotation, .mesh = copy});
    }
}

void rtk_draw_on_screen(rtk_frame *frame) {
    ((rt_local_call *)frame)->on_screen = true;
}

void rtk_look_at(rtk_frame *frame, rtk_vec2 center, float height) {
    rtk_set_camera(frame, flat(center), upright, height);
}

void rtk_set_camera(rtk_frame *frame, rtk_vec3 position, rtk_quat rotation, float height) {
    rt_local_of(frame)->camera = (rtk_camera){position, rotation, height};
}
