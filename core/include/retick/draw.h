// The draw list: local code says what to show, and the host renders it after the frame. Shapes are
// drawn in order, and meshes hide each other by depth. The world's flat shapes lie in the plane
// z = 0.
#ifndef RETICK_DRAW_H
#define RETICK_DRAW_H

#include <retick/color.h>
#include <retick/game.h>
#include <retick/geometry.h>

RTK_BEGIN_C

enum {
    RTK_MAX_SHAPES = 1 << 22,     // in one frame
    RTK_MAX_MESH_ITEMS = 1 << 24, // vertices, triangles and pixels, each
};

typedef struct rtk_mesh {
    const rtk_vec3 *vertices;
    const uint32_t *indices; // three to a triangle
    uint32_t vertex_count, index_count;
} rtk_mesh;

// Row by row. The first row is at v = 0, and texture coordinates repeat beyond 0 and 1.
typedef struct rtk_image {
    const rtk_color *pixels;
    uint32_t width, height;
} rtk_image;

// A mesh with all that a renderer can use. Only `mesh` is needed.
typedef struct rtk_model_desc {
    uint32_t struct_size;
    rtk_mesh mesh;
    const rtk_color *colors; // these three have an item for each vertex
    const rtk_vec2 *uvs;
    const rtk_vec3 *normals;
    rtk_image texture;  // for pixels that the game makes itself
    uint64_t material;  // the host's own number for a texture or a material
    rtk_mat4 transform; // all zero: none
    rtk_color color;    // multiplies the others. Zero: white
    // With a key, the arrays and pixels are checked and copied only if no mesh with that key was
    // drawn in this frame or the one before. Use another key when they change.
    uint64_t key;
} rtk_model_desc;

// The rest of a mesh in the draw list. What the game didn't give is NULL.
typedef struct rtk_model_info {
    rtk_mat4 transform;
    const rtk_color *colors;
    const rtk_vec2 *uvs;
    const rtk_vec3 *normals;
    rtk_image texture;
    uint64_t material;
    uint64_t id; // for a mesh with a key, a hash of its arrays and pixels, to cache them by; or 0
} rtk_model_info;

typedef enum rtk_shape_kind {
    RTK_SHAPE_CIRCLE = 1,
    RTK_SHAPE_RECT,
    RTK_SHAPE_LINE,
    RTK_SHAPE_TEXT,
    RTK_SHAPE_MESH,
    RTK_SHAPE_ELLIPSE,
    RTK_SHAPE_CLEAR, // fills the screen with its colour, and resets the depth
} rtk_shape_kind;

// The runtime owns a shape, its text and its mesh. They are valid until the next frame.
typedef struct rtk_shape {
    rtk_shape_kind kind;
    bool on_screen; // in the pointer's coordinates, and not the world's
    rtk_color color;
    rtk_vec3 position; // a centre, a line's start, a text's top left corner or a mesh's origin
    // A rectangle's width and height, an ellipse's radii or a line's end. For a widget's text it is
    // an estimate of the size, and a host that measures text should keep the centre in place.
    rtk_vec2 extent;
    float size; // a radius, a line's width, a text's height or a mesh's scale
    rtk_quat rotation;
    const char *text;
    rtk_mesh mesh;
    const char *view;  // the name of the code that drew it
    rtk_entity entity; // and the match entity that it ran for
    // Of a mesh. Its transform is exact, whereas position, rotation and size may only be near it.
    const rtk_model_info *model;
    float corner_radius; // of a rectangle
} rtk_shape;

// What the host should show of the world. Zero height: no view set it in this frame.
typedef struct rtk_camera {
    rtk_vec3 position;
    rtk_quat rotation;
    float height; // of the part of the world that shows; in perspective, at a distance of 1
} rtk_camera;

RTK_API void rtk_draw_clear(rtk_frame *frame, rtk_color color);
RTK_API void rtk_draw_ellipse(rtk_frame *frame, rtk_vec2 center, rtk_vec2 radii, rtk_color color);
RTK_API void rtk_draw_circle(rtk_frame *frame, rtk_vec2 center, float radius, rtk_color color);
RTK_API void rtk_draw_rect(rtk_frame *frame, rtk_vec2 center, rtk_vec2 size, rtk_color color);
RTK_API void rtk_draw_line(rtk_frame *frame, rtk_vec2 from, rtk_vec2 to, float width,
                           rtk_color color);
RTK_API void rtk_draw_text(rtk_frame *frame, rtk_vec2 corner, float height, rtk_color color,
                           const char *format, ...) RTK_PRINTF(5, 6);
// The mesh is copied. An index past its vertices is misuse.
RTK_API void rtk_draw_mesh(rtk_frame *frame, const rtk_mesh *mesh, rtk_vec3 position,
                           rtk_quat rotation, float scale, rtk_color color);
RTK_API void rtk_draw_model(rtk_frame *frame, const rtk_model_desc *desc);
// Takes rtk_model_desc's fields by name.
#define RTK_DRAW_MODEL(frame, ...)                                                                 \
    RTK_WITH_DESC_(rtk_model_desc, rtk_draw_model, frame, __VA_ARGS__)

// A key for a mesh whose arrays come from these dynamic containers, which changes whenever they do.
// Takes pointers to up to eight.
#define rtk_mesh_key(frame, ...) rtk_mesh_key_(frame, __VA_ARGS__, (const void *)NULL)
RTK_API uint64_t rtk_mesh_key_(rtk_frame *frame, ...);

// Makes the running function's later shapes use screen coordinates instead of world coordinates.
RTK_API void rtk_draw_on_screen(rtk_frame *frame);
// These two cameras are orthographic. <retick/screen.h> has the one with perspective.
RTK_API void rtk_look_at(rtk_frame *frame, rtk_vec2 center, float height);
RTK_API void rtk_set_camera(rtk_frame *frame, rtk_vec3 position, rtk_quat rotation, float height);

RTK_END_C

#endif
