// Matrices, rays and rectangles. Like <retick/math.h>, they give the same bits on every platform.
#ifndef RETICK_GEOMETRY_H
#define RETICK_GEOMETRY_H

#include <retick/math.h>

RTK_BEGIN_C

// It multiplies column vectors, and is laid out as OpenGL expects. The last column is the position.
typedef struct rtk_mat4 {
    rtk_vec4 columns[4];
} rtk_mat4;

RTK_API rtk_mat4 rtk_mat4_translation(rtk_vec3 position);
// Scales, then rotates, and then moves.
RTK_API rtk_mat4 rtk_mat4_transform(rtk_vec3 position, rtk_quat rotation, rtk_vec3 scale);
RTK_API rtk_mat4 rtk_mat4_multiply(const rtk_mat4 *second, const rtk_mat4 *first);
// Returns false, and changes nothing, if the matrix has no inverse.
RTK_API bool rtk_mat4_invert(const rtk_mat4 *matrix, rtk_mat4 *inverse);
// A point is moved, and then divided by its w. A direction is neither.
RTK_API rtk_vec3 rtk_mat4_point(const rtk_mat4 *matrix, rtk_vec3 point);
RTK_API rtk_vec3 rtk_mat4_direction(const rtk_mat4 *matrix, rtk_vec3 direction);

typedef struct rtk_ray {
    rtk_vec3 origin, direction;
} rtk_ray;

// Distances are in lengths of the ray's direction.
RTK_API rtk_vec3 rtk_ray_at(rtk_ray ray, float distance);
// Each sets *distance to that of the nearest hit, which is 0 from inside a sphere or a box.
RTK_API bool rtk_ray_hits_plane(rtk_ray ray, rtk_vec3 point, rtk_vec3 normal, float *distance);
RTK_API bool rtk_ray_hits_sphere(rtk_ray ray, rtk_vec3 center, float radius, float *distance);
RTK_API bool rtk_ray_hits_box(rtk_ray ray, rtk_vec3 low, rtk_vec3 high, float *distance);

// On the screen, x and y are its top left corner.
typedef struct rtk_rect {
    float x, y, width, height;
} rtk_rect;

static inline rtk_rect rtk_rect_at(float x, float y, float width, float height) {
    rtk_rect rect = {x, y, width, height};
    return rect;
}

// The edges at x and y belong to it, and the other two don't.
RTK_API bool rtk_rect_contains(rtk_rect rect, rtk_vec2 point);

RTK_END_C

#endif
