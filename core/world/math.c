// Portable maths, from the five operations that IEEE 754 rounds exactly: + - * / and square root.
// Working in double leaves a float result little more than its own rounding as error.
#include <retick/math.h>

#include <math.h>
#include <string.h>

#define PI 0x1.921fb54442d18p+1
// Half of pi in two parts. The first is short enough for its multiples below 2^20 to be exact.
#define HALF_PI_HEAD 0x1.921fb544p+0
#define HALF_PI_TAIL 0x1.0b4611a626331p-34
#define LN_2 0x1.62e42fefa39efp-1

#define SERIES(terms, x) polynomial(terms, sizeof(terms) / sizeof(terms)[0], x)

// The coefficients run from the constant upward.
static double polynomial(const double *coefficients, size_t count, double x) {
    double sum = coefficients[count - 1];
    for (size_t i = count - 1; i > 0; i--) {
        sum = sum * x + coefficients[i - 1];
    }
    return sum;
}

static int32_t nearest_integer(double x) {
    return (int32_t)(x < 0 ? x - 0.5 : x + 0.5);
}

static double magnitude(double x) {
    return signbit(x) ? -x : x;
}

// Takes whole turns off a finite angle by long division, in which every subtraction is exact.
static double within_a_turn(double radians) {
    double rest = magnitude(radians);
    double turns = 2 * PI;
    while (turns * 2 <= rest) {
        turns *= 2;
    }
    while (rest >= 2 * PI) {
        rest -= rest >= turns ? turns : 0;
        turns /= 2;
    }
    return radians < 0 ? -rest : rest;
}

// The sine of an angle that is first advanced by some quarter turns.
static float sine(double radians, uint32_t quarters) {
    static const double sine_terms[] = {
        1, -1.0 / 6, 1.0 / 120, -1.0 / 5040, 1.0 / 362880, -1.0 / 39916800, 1.0 / 6227020800};
    static const double cosine_terms[] = {1,           -1.0 / 2,       1.0 / 24,       -1.0 / 720,
                                          1.0 / 40320, -1.0 / 3628800, 1.0 / 479001600};
    if (!isfinite(radians)) {
        return NAN;
    }
    if (magnitude(radians) > 0x1p20) {
        radians = within_a_turn(radians);
    }
    int32_t nearest = nearest_integer(radians * (2 / PI));
    double x = radians - nearest * HALF_PI_HEAD - nearest * HALF_PI_TAIL;
    quarters += (uint32_t)nearest;
    double value = quarters & 1 ? SERIES(cosine_terms, x * x) : x * SERIES(sine_terms, x * x);
    return (float)(quarters & 2 ? -value : value);
}

float rtk_sin(float radians) {
    return sine(radians, 0);
}

float rtk_cos(float radians) {
    return sine(radians, 1);
}

float rtk_tan(float radians) {
    return sine(radians, 0) / sine(radians, 1);
}

// For a slope from 0 to 1. Halving the angle twice brings it to where the series is short.
static double arctangent(double slope) {
    static const double terms[] = {1,       -1.0 / 3,  1.0 / 5,  -1.0 / 7,
                                   1.0 / 9, -1.0 / 11, 1.0 / 13, -1.0 / 15};
    for (int i = 0; i < 2; i++) {
        slope /= 1 + sqrt(1 + slope * slope);
    }
    return 4 * slope * SERIES(terms, slope * slope);
}

float rtk_atan2(float y, float x) {
    if (isnan(x) || isnan(y)) {
        return NAN;
    }
    double up = magnitude(y);
    double across = magnitude(x);
    double angle;
    if (up == across) {
        angle = up == 0 ? 0 : PI / 4;
    } else {
        angle = up < across ? arctangent(up / across) : PI / 2 - arctangent(across / up);
    }
    angle = signbit(x) ? PI - angle : angle;
    return (float)(signbit(y) ? -angle : angle);
}

float rtk_exp(float x) {
    static const double terms[] = {
        1,         1,          1.0 / 2,     1.0 / 6,      1.0 / 24,     1.0 / 120,
        1.0 / 720, 1.0 / 5040, 1.0 / 40320, 1.0 / 362880, 1.0 / 3628800};
    const float last_finite = 0x1.62e42ep+6f;
    const float surely_zero = -105;
    if (isnan(x)) {
        return NAN;
    }
    if (x > last_finite || x < surely_zero) {
        return x > 0 ? INFINITY : 0;
    }
    int32_t doublings = nearest_integer(x * (1 / LN_2));
    uint64_t power_bits = (uint64_t)(doublings + 1023) << 52;
    double power;
    memcpy(&power, &power_bits, sizeof power);
    return (float)(power * SERIES(terms, x - doublings * LN_2));
}

float rtk_sqrt(float x) {
    // Processors disagree on the sign of the NaN that they would make.
    return x >= 0 ? sqrtf(x) : NAN;
}

int32_t rtk_to_int32(double x) {
    return isnan(x) ? 0 : x <= INT32_MIN ? INT32_MIN : x >= INT32_MAX ? INT32_MAX : (int32_t)x;
}

uint32_t rtk_to_uint32(double x) {
    return isnan(x) || x <= 0 ? 0 : x >= UINT32_MAX ? UINT32_MAX : (uint32_t)x;
}

int64_t rtk_to_int64(double x) {
    return isnan(x) ? 0 : x <= -0x1p63 ? INT64_MIN : x >= 0x1p63 ? INT64_MAX : (int64_t)x;
}

// In double, the product of two floats is exact, and neither overflows nor underflows.
static double product(double a, double b) {
    return a * b;
}

static double dot2(rtk_vec2 a, rtk_vec2 b) {
    return product(a.x, b.x) + product(a.y, b.y);
}

static double dot3(rtk_vec3 a, rtk_vec3 b) {
    return product(a.x, b.x) + product(a.y, b.y) + product(a.z, b.z);
}

float rtk_lerp(float from, float to, float t) {
    return (float)(from * (1.0 - t) + product(to, t));
}

rtk_vec2 rtk_v2_lerp(rtk_vec2 from, rtk_vec2 to, float t) {
    return rtk_v2(rtk_lerp(from.x, to.x, t), rtk_lerp(from.y, to.y, t));
}

rtk_vec3 rtk_v3_lerp(rtk_vec3 from, rtk_vec3 to, float t) {
    return rtk_v3(rtk_lerp(from.x, to.x, t), rtk_lerp(from.y, to.y, t), rtk_lerp(from.z, to.z, t));
}

float rtk_v2_dot(rtk_vec2 a, rtk_vec2 b) {
    return (float)dot2(a, b);
}

float rtk_v2_length(rtk_vec2 v) {
    return (float)sqrt(dot2(v, v));
}

float rtk_v2_distance(rtk_vec2 a, rtk_vec2 b) {
    return rtk_v2_length(rtk_v2_sub(a, b));
}

rtk_vec2 rtk_v2_normalize(rtk_vec2 v) {
    double length = sqrt(dot2(v, v));
    return length == 0 ? v : rtk_v2((float)(v.x / length), (float)(v.y / length));
}

float rtk_v3_dot(rtk_vec3 a, rtk_vec3 b) {
    return (float)dot3(a, b);
}

rtk_vec3 rtk_v3_cross(rtk_vec3 a, rtk_vec3 b) {
    return rtk_v3((float)(product(a.y, b.z) - product(a.z, b.y)),
                  (float)(product(a.z, b.x) - product(a.x, b.z)),
                  (float)(product(a.x, b.y) - product(a.y, b.x)));
}

float rtk_v3_length(rtk_vec3 v) {
    return (float)sqrt(dot3(v, v));
}

float rtk_v3_distance(rtk_vec3 a, rtk_vec3 b) {
    return rtk_v3_length(rtk_v3_sub(a, b));
}

rtk_vec3 rtk_v3_normalize(rtk_vec3 v) {
    double length = sqrt(dot3(v, v));
    if (length == 0) {
        return v;
    }
    return rtk_v3((float)(v.x / length), (float)(v.y / length), (float)(v.z / length));
}

rtk_quat rtk_quat_around(rtk_vec3 unit_axis, float radians) {
    rtk_vec3 v = rtk_v3_scale(unit_axis, rtk_sin(radians / 2));
    return (rtk_quat){v.x, v.y, v.z, rtk_cos(radians / 2)};
}

// The rotation that takes the axes to these. Each row below is the answer times four of one of its
// components, so the row of the largest component is the most exact.
static rtk_quat rotation_to(rtk_vec3 x, rtk_vec3 y, rtk_vec3 z) {
    const rtk_quat rows[] = {{1 + x.x - y.y - z.z, x.y + y.x, x.z + z.x, y.z - z.y},
                             {x.y + y.x, 1 - x.x + y.y - z.z, y.z + z.y, z.x - x.z},
                             {x.z + z.x, y.z + z.y, 1 - x.x - y.y + z.z, x.y - y.x},
                             {y.z - z.y, z.x - x.z, x.y - y.x, 1 + x.x + y.y + z.z}};
    const float squares[] = {rows[0].x, rows[1].y, rows[2].z, rows[3].w};
    int best = 3;
    for (int i = 0; i < 3; i++) {
        best = squares[i] > squares[best] ? i : best;
    }
    return rtk_quat_blend(rows[best], rows[best], 0);
}

rtk_quat rtk_quat_looking(rtk_vec3 forward, rtk_vec3 up) {
    rtk_vec3 back = rtk_v3_normalize(rtk_v3_scale(forward, -1));
    if (dot3(back, back) == 0) {
        return rtk_quat_identity();
    }
    rtk_vec3 right = rtk_v3_cross(rtk_v3_normalize(up), back);
    if (dot3(right, right) < 1e-10) { // it looks along `up`, so the world's x stays to the right
        rtk_vec3 other = rtk_abs(back.x) < 0.9F ? rtk_v3(1, 0, 0) : rtk_v3(0, 1, 0);
        right = rtk_v3_cross(rtk_v3_cross(back, other), back);
    }
    right = rtk_v3_normalize(right);
    return rotation_to(right, rtk_v3_cross(back, right), back);
}

rtk_quat rtk_quat_multiply(rtk_quat second, rtk_quat first) {
    rtk_quat a = second;
    rtk_quat b = first;
    return (rtk_quat){
        (float)(product(a.w, b.x) + product(a.x, b.w) + product(a.y, b.z) - product(a.z, b.y)),
        (float)(product(a.w, b.y) + product(a.y, b.w) + product(a.z, b.x) - product(a.x, b.z)),
        (float)(product(a.w, b.z) + product(a.z, b.w) + product(a.x, b.y) - product(a.y, b.x)),
        (float)(product(a.w, b.w) - product(a.x, b.x) - product(a.y, b.y) - product(a.z, b.z)),
    };
}

rtk_vec3 rtk_quat_rotate(rtk_quat rotation, rtk_vec3 v) {
    rtk_vec3 axis = rtk_v3(rotation.x, rotation.y, rotation.z);
    rtk_vec3 swing = rtk_v3_scale(rtk_v3_cross(axis, v), 2);
    return rtk_v3_add(v, rtk_v3_add(rtk_v3_scale(swing, rotation.w), rtk_v3_cross(axis, swing)));
}

// Along the chord and then back to unit length, which within a tick is as good as along the arc.
rtk_quat rtk_quat_blend(rtk_quat from, rtk_quat to, float t) {
    double alike = product(from.x, to.x) + product(from.y, to.y) + product(from.z, to.z) +
                   product(from.w, to.w);
    double of_from = 1.0 - t;
    double of_to = alike < 0 ? -t : t;
    double x = from.x * of_from + to.x * of_to;
    double y = from.y * of_from + to.y * of_to;
    double z = from.z * of_from + to.z * of_to;
    double w = from.w * of_from + to.w * of_to;
    double length = sqrt(x * x + y * y + z * z + w * w);
    if (length == 0) {
        return to;
    }
    return (rtk_quat){(float)(x / length), (float)(y / length), (float)(z / length),
                      (float)(w / length)};
}

float rtk_angle_between(float from_radians, float to_radians) {
    double turn = (double)to_radians - from_radians;
    if (!isfinite(turn)) {
        return NAN;
    }
    turn = within_a_turn(turn);
    return (float)(turn > PI ? turn - 2 * PI : turn < -PI ? turn + 2 * PI : turn);
}
