// The screen and its camera, from one frame to the next, and conversions to and from the world.
#include "local/call.h"

#include <math.h>

static const rtk_vec2 default_size = {RTK_DEFAULT_SCREEN_WIDTH, RTK_DEFAULT_SCREEN_HEIGHT};
static const rtk_camera no_camera = {.rotation = {0, 0, 0, 1}};

void rt_display_init(rt_display *display, rt_memory *memory) {
    display->screen = (rtk_screen){.size = default_size, .camera = no_camera};
    display->shapes = rt_growing(memory);
    rt_kept_meshes_init(display, memory);
    rt_widgets_init(display, memory);
}

void rt_display_free(rt_display *display) {
    rt_drop_meshes_before(display, UINT64_MAX);
    rt_idmap_free(&display->kept_meshes);
    rt_idmap_free(&display->equal_widgets);
    rt_buffer_free(&display->widgets);
    rt_buffer_free(&display->shapes);
}

void rt_display_carry_over(const rt_display *old, rt_display *fresh) {
    fresh->screen = old->screen;
    fresh->theme = old->theme;
    fresh->pending = old->pending;
}

bool rt_is_screen_size(rtk_vec2 size) {
    return size.x >= 1 && size.x <= RTK_MAX_SCREEN_SIDE && size.y >= 1 &&
           size.y <= RTK_MAX_SCREEN_SIDE;
}

void rt_display_begin_frame(rt_local *local) {
    rt_display *display = &local->display;
    rt_take_pending_input(local);
    display->screen.size =
        rt_is_screen_size(display->input.size) ? display->input.size : default_size;
    display->has_set_camera = false;
    display->shapes.size = display->widgets.size = 0;
    rt_idmap_clear(&display->equal_widgets);
    rt_drop_meshes_before(display, local->frame.number);
}

void rt_display_end_frame(rt_display *display) {
    if (!display->has_set_camera) {
        display->screen.camera = no_camera;
        display->screen.field_of_view = 0;
    }
}

const rtk_screen *rtk_frame_screen(rtk_frame *frame) {
    return &rt_local_of(frame)->display.screen;
}

// ---- Cameras

static void set_camera(rtk_frame *frame, rtk_camera camera, float field_of_view) {
    rt_display *display = &rt_local_of(frame)->display;
    display->screen.camera = camera;
    display->screen.field_of_view = field_of_view;
    display->has_set_camera = true;
}

void rtk_look_at(rtk_frame *frame, rtk_vec2 center, float height) {
    rtk_set_camera(frame, rtk_v3(center.x, center.y, 0), no_camera.rotation, height);
}

void rtk_set_camera(rtk_frame *frame, rtk_vec3 position, rtk_quat rotation, float height) {
    set_camera(frame, (rtk_camera){position, rotation, height}, 0);
}

void rtk_set_perspective_camera(rtk_frame *frame, rtk_vec3 position, rtk_quat rotation,
                                float field_of_view) {
    if (field_of_view > 0 && field_of_view < RTK_PI) {
        set_camera(frame, (rtk_camera){position, rotation, 2 * rtk_tan(field_of_view / 2)},
                   field_of_view);
    } else {
        rt_fail(rt_local_errors(rt_local_of(frame)), RTK_MISUSE,
                "a field of view is in radians, between 0 and pi, but this one is %g (rule camera)",
                (double)field_of_view);
    }
}

// ---- Conversions

// Without a camera, one that leaves coordinates as they are. Its height is negative, as y is down.
static rtk_camera camera_of(const rtk_screen *screen) {
    rtk_vec3 middle = rtk_v3(screen->size.x / 2, screen->size.y / 2, 0);
    return screen->camera.height != 0 ? screen->camera
                                      : (rtk_camera){middle, no_camera.rotation, -screen->size.y};
}

// How far the world goes to the right and up for each unit of the screen. In perspective, that is
// at a distance of 1.
static rtk_vec2 scale_of(const rtk_screen *screen) {
    float scale = camera_of(screen).height / screen->size.y;
    return rtk_v2(rtk_abs(scale), -scale);
}

rtk_ray rtk_screen_to_ray(const rtk_screen *screen, rtk_vec2 point) {
    rtk_camera camera = camera_of(screen);
    rtk_vec2 scale = scale_of(screen);
    rtk_vec3 aside = rtk_v3((point.x - screen->size.x / 2) * scale.x,
                            (point.y - screen->size.y / 2) * scale.y, 0);
    rtk_vec3 ahead = rtk_v3(0, 0, -1);
    if (screen->field_of_view > 0) {
        ahead = rtk_v3_add(ahead, aside);
    } else {
        camera.position = rtk_v3_add(camera.position, rtk_quat_rotate(camera.rotation, aside));
    }
    return (rtk_ray){camera.position, rtk_v3_normalize(rtk_quat_rotate(camera.rotation, ahead))};
}

bool rtk_screen_to_world(const rtk_screen *screen, rtk_vec2 point, rtk_vec2 *position) {
    rtk_ray ray = rtk_screen_to_ray(screen, point);
    float distance = ray.direction.z != 0 ? -ray.origin.z / ray.direction.z : NAN;
    // An orthographic camera also shows what is behind it.
    if (!isfinite(distance) || (screen->field_of_view > 0 && distance < 0)) {
        return false;
    }
    rtk_vec3 hit = rtk_ray_at(ray, distance);
    *position = rtk_v2(hit.x, hit.y);
    return true;
}

bool rtk_world_to_screen(const rtk_screen *screen, rtk_vec3 position, rtk_vec2 *point) {
    rtk_camera camera = camera_of(screen);
    rtk_vec3 seen =
        rtk_quat_rotate(rtk_quat_inverse(camera.rotation), rtk_v3_sub(position, camera.position));
    float distance = screen->field_of_view > 0 ? -seen.z : 1;
    if (!(distance > 0)) {
        return false;
    }
    rtk_vec2 scale = rtk_v2_scale(scale_of(screen), distance);
    *point = rtk_v2(screen->size.x / 2 + seen.x / scale.x, screen->size.y / 2 + seen.y / scale.y);
    return true;
}

rtk_mat4 rtk_screen_projection(const rtk_screen *screen, float nearest, float farthest) {
    rtk_camera camera = camera_of(screen);
    rtk_quat back = rtk_quat_inverse(camera.rotation);
    rtk_mat4 view = rtk_mat4_transform(rtk_quat_rotate(back, rtk_v3_scale(camera.position, -1)),
                                       back, rtk_v3(1, 1, 1));
    rtk_vec2 scale = scale_of(screen);
    float depth = nearest - farthest;
    rtk_mat4 lens = {{{2 / (scale.x * screen->size.x), 0, 0, 0},
                      {0, -2 / (scale.y * screen->size.y), 0, 0},
                      {0, 0, 2 / depth, 0},
                      {0, 0, (nearest + farthest) / depth, 1}}};
    if (screen->field_of_view > 0) {
        lens.columns[2] = (rtk_vec4){0, 0, (nearest + farthest) / depth, -1};
        lens.columns[3] = (rtk_vec4){0, 0, 2 * nearest * farthest / depth, 0};
    }
    return rtk_mat4_multiply(&lens, &view);
}
