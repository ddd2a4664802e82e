// Matrices, rays and rectangles. As in math.c, sums are formed in double and in a fixed order.
#include <retick/geometry.h>

#include <math.h>

// ---- Matrices

static rtk_vec4 with_w(rtk_vec3 v, float w) {
    return (rtk_vec4){v.x, v.y, v.z, w};
}

rtk_mat4 rtk_mat4_translation(rtk_vec3 position) {
    return (rtk_mat4){{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, with_w(position, 1)}};
}

rtk_mat4 rtk_mat4_transform(rtk_vec3 position, rtk_quat rotation, rtk_vec3 scale) {
    return (rtk_mat4){{with_w(rtk_quat_rotate(rotation, rtk_v3(scale.x, 0, 0)), 0),
                       with_w(rtk_quat_rotate(rotation, rtk_v3(0, scale.y, 0)), 0),
                       with_w(rtk_quat_rotate(rotation, rtk_v3(0, 0, scale.z)), 0),
                       with_w(position, 1)}};
}

static float weigh(rtk_vec4 v, double x, double y, double z, double w) {
    return (float)(v.x * x + v.y * y + v.z * z + v.w * w);
}

static rtk_vec4 apply(const rtk_mat4 *matrix, rtk_vec4 v) {
    const rtk_vec4 *c = matrix->columns;
    return (rtk_vec4){
        weigh(v, c[0].x, c[1].x, c[2].x, c[3].x), weigh(v, c[0].y, c[1].y, c[2].y, c[3].y),
        weigh(v, c[0].z, c[1].z, c[2].z, c[3].z), weigh(v, c[0].w, c[1].w, c[2].w, c[3].w)};
}

rtk_mat4 rtk_mat4_multiply(const rtk_mat4 *second, const rtk_mat4 *first) {
    rtk_mat4 both;
    for (int i = 0; i < 4; i++) {
        both.columns[i] = apply(second, first->columns[i]);
    }
    return both;
}

rtk_vec3 rtk_mat4_point(const rtk_mat4 *matrix, rtk_vec3 point) {
    rtk_vec4 v = apply(matrix, with_w(point, 1));
    return rtk_v3(v.x / v.w, v.y / v.w, v.z / v.w);
}

rtk_vec3 rtk_mat4_direction(const rtk_mat4 *matrix, rtk_vec3 direction) {
    rtk_vec4 v = apply(matrix, with_w(direction, 0));
    return rtk_v3(v.x, v.y, v.z);
}

// One step of Gauss-Jordan elimination, with partial pivoting. False if there is no pivot.
static bool eliminate(double rows[4][8], int column) {
    int best = column;
    for (int row = column + 1; row < 4; row++) {
        best = fabs(rows[row][column]) > fabs(rows[best][column]) ? row : best;
    }
    double pivot = rows[best][column];
    if (pivot == 0 || !isfinite(pivot)) {
        return false;
    }
    for (int i = 0; i < 8; i++) {
        double scaled = rows[best][i] / pivot;
        rows[best][i] = rows[column][i];
        rows[column][i] = scaled;
    }
    for (int row = 0; row < 4; row++) {
        double factor = rows[row][column];
        for (int i = 0; row != column && i < 8; i++) {
            rows[row][i] -= factor * rows[column][i];
        }
    }
    return true;
}

// Columns serve as rows, because the inverse of a transpose is the transpose of the inverse.
bool rtk_mat4_invert(const rtk_mat4 *matrix, rtk_mat4 *inverse) {
    double rows[4][8] = {{0}};
    for (int i = 0; i < 4; i++) {
        rtk_vec4 column = matrix->columns[i];
        rows[i][0] = column.x;
        rows[i][1] = column.y;
        rows[i][2] = column.z;
        rows[i][3] = column.w;
        rows[i][4 + i] = 1;
    }
    for (int i = 0; i < 4; i++) {
        if (!eliminate(rows, i)) {
            return false;
        }
    }
    for (int i = 0; i < 4; i++) {
        inverse->columns[i] =
            (rtk_vec4){(float)rows[i][4], (float)rows[i][5], (float)rows[i][6], (float)rows[i][7]};
    }
    return true;
}

// ---- Rays

rtk_vec3 rtk_ray_at(rtk_ray ray, float distance) {
    return rtk_v3_add(ray.origin, rtk_v3_scale(ray.direction, distance));
}

static double dot(rtk_vec3 a, rtk_vec3 b) {
    return (double)a.x * b.x + (double)a.y * b.y + (double)a.z * b.z;
}

static bool hits_at(double along, float *distance) {
    bool hits = along >= 0 && isfinite((float)along);
    if (hits) {
        *distance = (float)along;
    }
    return hits;
}

bool rtk_ray_hits_plane(rtk_ray ray, rtk_vec3 point, rtk_vec3 normal, float *distance) {
    double approach = dot(ray.direction, normal);
    return approach != 0 &&
           hits_at(dot(rtk_v3_sub(point, ray.origin), normal) / approach, distance);
}

bool rtk_ray_hits_sphere(rtk_ray ray, rtk_vec3 center, float radius, float *distance) {
    rtk_vec3 to_center = rtk_v3_sub(center, ray.origin);
    double outside = dot(to_center, to_center) - (double)radius * radius;
    if (outside <= 0) {
        return hits_at(0, distance);
    }
    double toward = dot(to_center, ray.direction);
    double discriminant = toward * toward - dot(ray.direction, ray.direction) * outside;
    return toward > 0 && discriminant >= 0 &&
           hits_at(outside / (toward + sqrt(discriminant)), distance);
}

// Narrows a span of the ray to where one of its coordinates is within bounds.
static bool narrow(double span[2], double origin, double direction, double low, double high) {
    if (direction == 0) {
        return origin >= low && origin <= high;
    }
    double enters = ((direction > 0 ? low : high) - origin) / direction;
    double leaves = ((direction > 0 ? high : low) - origin) / direction;
    span[0] = span[0] > enters ? span[0] : enters;
    span[1] = span[1] < leaves ? span[1] : leaves;
    return span[0] <= span[1];
}

bool rtk_ray_hits_box(rtk_ray ray, rtk_vec3 low, rtk_vec3 high, float *distance) {
    double span[2] = {0, INFINITY};
    return narrow(span, ray.origin.x, ray.direction.x, low.x, high.x) &&
           narrow(span, ray.origin.y, ray.direction.y, low.y, high.y) &&
           narrow(span, ray.origin.z, ray.direction.z, low.z, high.z) && hits_at(span[0], distance);
}

// ---- Rectangles

bool rtk_rect_contains(rtk_rect rect, rtk_vec2 point) {
    return point.x >= rect.x && point.x < rect.x + rect.width && point.y >= rect.y &&
           point.y < rect.y + rect.height;
}
