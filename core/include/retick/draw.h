// The draw list: local code says what to show, and the host renders it after the frame.
#ifndef RETICK_DRAW_H
#define RETICK_DRAW_H

#include <retick/game.h>

RTK_BEGIN_C

enum {
    RTK_MAX_SHAPES = 1 << 22
}; // in one frame

typedef uint32_t rtk_color; // 0xRRGGBBAA

typedef struct rtk_mesh {
    const rtk_vec3 *vertices;
    const uint32_t *indices; // three to a triangle
    uint32_t vertex_count, index_count;
} rtk_mesh;

typedef enum rtk_shape_kind {
    RTK_SHAPE_CIRCLE = 1,
    RTK_SHAPE_RECT,
    RTK_SHAPE_LINE,
    RTK_SHAPE_TEXT,
    RTK_SHAPE_MESH,
} rtk_shape_kind;

// The runtime owns a shape, its text and its mesh. They are valid until the next frame.
typedef struct rtk_shape {
    rtk_shape_kind kind;
    bool on_screen; // in the pointer's coordinates, and not the world's
    rtk_color color;
    rtk_vec3 position; // a centre, a line's start, a text's top left corner or a mesh's origin
    rtk_vec2 extent;   // a rectangle's width and height, or a line's end
    float size;        // a radius, a line's width, a text's height or a mesh's scale
    rtk_quat rotation;
    const char *text;
    rtk_mesh mesh;
    const char *view;  // the name of the code that drew it
    rtk_entity entity; // and the match entity that it ran for
} rtk_shape;

// What the host should show of the world. Zero height: no view set it in this frame.
typedef struct rtk_camera {
    rtk_vec3 position;
    rtk_quat rotation;
    float height; // of the part of the world that shows
} rtk_camera;

RTK_API void rtk_draw_circle(rtk_frame *frame, rtk_vec2 center, float radius, rtk_color color);
RTK_API void rtk_draw_rect(rtk_frame *frame, rtk_vec2 center, rtk_vec2 size, rtk_color color);
RTK_API void rtk_draw_line(rtk_frame *frame, rtk_vec2 from, rtk_vec2 to, float width,
                           rtk_color color);
RTK_API void rtk_draw_text(rtk_frame *frame, rtk_vec2 corner, float height, rtk_color color,
                           const char *format, ...) RTK_PRINTF(5, 6);
// The mesh is copied. An index past its vertices is misuse.
RTK_API void rtk_draw_mesh(rtk_frame *frame, const rtk_mesh *mesh, rtk_vec3 position,
                           rtk_quat rotation, float scale, rtk_color color);

// Makes the running function's later shapes use screen coordinates instead of world coordinates.
RTK_API void rtk_draw_on_screen(rtk_frame *frame);
RTK_API void rtk_look_at(rtk_frame *frame, rtk_vec2 center, float height);
RTK_API void rtk_set_camera(rtk_frame *frame, rtk_vec3 position, rtk_quat rotation, float height);

RTK_END_C

#endif
