// Vectors, random numbers and functions that give the same bits on every platform, unlike libm's.
#ifndef RETICK_MATH_H
#define RETICK_MATH_H

#include <retick/base.h>

RTK_BEGIN_C

#define RTK_PI 3.14159265358979323846f

typedef struct rtk_vec2 {
    float x, y;
} rtk_vec2;

typedef struct rtk_vec3 {
    float x, y, z;
} rtk_vec3;

typedef struct rtk_vec4 {
    float x, y, z, w;
} rtk_vec4;

typedef struct rtk_quat {
    float x, y, z, w;
} rtk_quat;

// Within one unit in the last place of the true value; the sine and cosine for |radians| < 1e6.
RTK_API float rtk_sin(float radians);
RTK_API float rtk_cos(float radians);
RTK_API float rtk_atan2(float y, float x);
RTK_API float rtk_exp(float x);
RTK_API float rtk_sqrt(float x);
RTK_API float rtk_tan(float radians); // within three units

// Toward zero, saturating, with NaN as 0. A plain cast is undefined out of range, and differs.
RTK_API int32_t rtk_to_int32(double x);
RTK_API uint32_t rtk_to_uint32(double x);
RTK_API int64_t rtk_to_int64(double x);

// Unlike fminf and fmaxf, these pick the same zero everywhere.
static inline float rtk_min(float a, float b) {
    return b < a ? b : a;
}

static inline float rtk_max(float a, float b) {
    return b > a ? b : a;
}

static inline float rtk_clamp(float x, float low, float high) {
    return rtk_min(rtk_max(x, low), high);
}

static inline float rtk_abs(float x) {
    return x < 0 ? -x : x;
}

static inline rtk_vec2 rtk_v2(float x, float y) {
    rtk_vec2 v = {x, y};
    return v;
}

static inline rtk_vec2 rtk_v2_add(rtk_vec2 a, rtk_vec2 b) {
    return rtk_v2(a.x + b.x, a.y + b.y);
}

static inline rtk_vec2 rtk_v2_sub(rtk_vec2 a, rtk_vec2 b) {
    return rtk_v2(a.x - b.x, a.y - b.y);
}

static inline rtk_vec2 rtk_v2_scale(rtk_vec2 v, float factor) {
    return rtk_v2(v.x * factor, v.y * factor);
}

static inline rtk_vec3 rtk_v3(float x, float y, float z) {
    rtk_vec3 v = {x, y, z};
    return v;
}

static inline rtk_vec3 rtk_v3_add(rtk_vec3 a, rtk_vec3 b) {
    return rtk_v3(a.x + b.x, a.y + b.y, a.z + b.z);
}

static inline rtk_vec3 rtk_v3_sub(rtk_vec3 a, rtk_vec3 b) {
    return rtk_v3(a.x - b.x, a.y - b.y, a.z - b.z);
}

static inline rtk_vec3 rtk_v3_scale(rtk_vec3 v, float factor) {
    return rtk_v3(v.x * factor, v.y * factor, v.z * factor);
}

static inline rtk_quat rtk_quat_identity(void) {
    rtk_quat none = {0, 0, 0, 1};
    return none;
}

static inline rtk_quat rtk_quat_inverse(rtk_quat unit) {
    rtk_quat back = {-unit.x, -unit.y, -unit.z, unit.w};
    return back;
}

// Not inline, so that the caller's flags can't fuse their multiplications and additions.
RTK_API float rtk_lerp(float from, float to, float t); // exact at 0 and 1, and not clamped
RTK_API rtk_vec2 rtk_v2_lerp(rtk_vec2 from, rtk_vec2 to, float t);
RTK_API rtk_vec3 rtk_v3_lerp(rtk_vec3 from, rtk_vec3 to, float t);
RTK_API float rtk_v2_dot(rtk_vec2 a, rtk_vec2 b);
RTK_API float rtk_v2_length(rtk_vec2 v);
RTK_API float rtk_v2_distance(rtk_vec2 a, rtk_vec2 b);
RTK_API rtk_vec2 rtk_v2_normalize(rtk_vec2 v); // zero stays zero
RTK_API float rtk_v3_dot(rtk_vec3 a, rtk_vec3 b);
RTK_API rtk_vec3 rtk_v3_cross(rtk_vec3 a, rtk_vec3 b);
RTK_API float rtk_v3_length(rtk_vec3 v);
RTK_API float rtk_v3_distance(rtk_vec3 a, rtk_vec3 b);
RTK_API rtk_vec3 rtk_v3_normalize(rtk_vec3 v); // zero stays zero
RTK_API rtk_quat rtk_quat_around(rtk_vec3 unit_axis, float radians);
// Turns -z, along which a camera looks, to `forward`, and y as near to `up` as it can.
RTK_API rtk_quat rtk_quat_looking(rtk_vec3 forward, rtk_vec3 up);
RTK_API rtk_quat rtk_quat_multiply(rtk_quat second, rtk_quat first);
RTK_API rtk_vec3 rtk_quat_rotate(rtk_quat rotation, rtk_vec3 v);
RTK_API rtk_quat rtk_quat_blend(rtk_quat from, rtk_quat to, float t);  // the short way
RTK_API float rtk_angle_between(float from_radians, float to_radians); // -pi to pi

// A random generator. As a field of the match it rolls back with it, and one that is left zero is
// seeded from the match's seed when its singleton or component is created.
typedef struct rtk_random {
    uint64_t state;
} rtk_random;

RTK_API rtk_random rtk_random_seeded(uint64_t seed);
RTK_API uint64_t rtk_random_bits(rtk_random *random);
RTK_API uint32_t rtk_random_below(rtk_random *random, uint32_t limit); // 0 if limit is 0
RTK_API float rtk_random_between(rtk_random *random, float low, float high);
RTK_API rtk_vec2 rtk_random_direction(rtk_random *random); // of length 1

RTK_END_C

#endif
