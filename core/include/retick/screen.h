// The screen's size and its camera, and conversions between the screen and the world.
//
// The screen's coordinates are the pointer's: the origin is at the top left, and y points down. The
// world is right-handed. A camera with no rotation looks along -z, with x to the right and y up.
#ifndef RETICK_SCREEN_H
#define RETICK_SCREEN_H

#include <retick/draw.h>

RTK_BEGIN_C

enum {
    RTK_DEFAULT_SCREEN_WIDTH = 1280,
    RTK_DEFAULT_SCREEN_HEIGHT = 720,
    RTK_MAX_SCREEN_SIDE = 1 << 16,
};

typedef struct rtk_screen {
    rtk_vec2 size;
    rtk_camera camera;
    float field_of_view; // vertical, in radians. Zero: the camera is orthographic
    // The pointer is on a widget, or is using one, and so doesn't point at the world. A sampler
    // gets this as it is now, and a frame as it was when the frame began.
    bool pointer_on_ui;
} rtk_screen;

// The size changes only as a frame begins. The camera is the latest that was set in this frame or
// the one before, so it is what the player saw when clicking, until a view moves it.
RTK_API const rtk_screen *rtk_frame_screen(rtk_frame *frame);
RTK_API const rtk_screen *rtk_sample_screen(rtk_sample *sample);

// A field of view that isn't between 0 and pi is misuse.
RTK_API void rtk_set_perspective_camera(rtk_frame *frame, rtk_vec3 position, rtk_quat rotation,
                                        float field_of_view);

// Without a camera, these treat the screen's coordinates as the world's.

// The ray through a point of the screen. It starts at the camera, and its direction has length 1.
RTK_API rtk_ray rtk_screen_to_ray(const rtk_screen *screen, rtk_vec2 point);
// What that point shows of the plane z = 0, which flat shapes lie in. False if it shows none of it.
RTK_API bool rtk_screen_to_world(const rtk_screen *screen, rtk_vec2 point, rtk_vec2 *position);
// The point may be outside the screen. False if the position is behind a perspective camera.
RTK_API bool rtk_world_to_screen(const rtk_screen *screen, rtk_vec3 position, rtk_vec2 *point);
// For a host: from the world to OpenGL's clip space, for depths between these two distances.
RTK_API rtk_mat4 rtk_screen_projection(const rtk_screen *screen, float nearest, float farthest);

// What a frame is given beside its devices, as a trace records it. All zero is the default size,
// with no widget in use.
typedef struct rtk_screen_input {
    uint64_t held_widget, released_widget; // their ids
    rtk_vec2 size;
    float release_x; // where the pointer was
} rtk_screen_input;

RTK_END_C

#endif
