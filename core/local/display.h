// What a machine shows: its screen, its draw list and its widgets.
#ifndef RETICK_LOCAL_DISPLAY_H
#define RETICK_LOCAL_DISPLAY_H

#include "world/idmap.h"

#include <retick/devices.h>
#include <retick/widgets.h>

struct rt_local;

typedef struct rt_release {
    uint64_t widget;
    float x;
} rt_release;

// What the host has done that the next frames are to see.
typedef struct rt_pending_input {
    rtk_vec2 screen_size; // zero until the host sets it
    bool has_taken[RTK_KEY_POINTER_MIDDLE - RTK_KEY_POINTER +
                   1]; // these buttons went down on a widget
    uint64_t held_widget;
    bool holds_slider;
    rt_release releases[RTK_MAX_WAITING_CLICKS];
    uint32_t release_count;
} rt_pending_input;

typedef struct rt_display {
    rtk_screen screen;
    bool has_set_camera; // in this frame
    rt_buffer shapes, widgets;
    rt_idmap kept_meshes;   // by key
    rt_idmap equal_widgets; // how many this frame has of each name, code and entity
    rtk_theme theme;

    rt_pending_input pending;
    rtk_screen_input input; // this frame's
    uint64_t hovered_widget;
} rt_display;

// A number as the key of an rt_idmap.
static inline rtk_entity rt_key_of(uint64_t number) {
    return (rtk_entity){(uint32_t)number, (uint32_t)(number >> 32), 0, 0};
}

// screen.c
void rt_display_init(rt_display *display, rt_memory *memory);
void rt_display_free(rt_display *display);
void rt_display_carry_over(const rt_display *old, rt_display *fresh);
void rt_display_begin_frame(struct rt_local *local);
void rt_display_end_frame(rt_display *display);
bool rt_is_screen_size(rtk_vec2 size);

// draw.c: returns a blank shape to fill in, or NULL if there is no room.
rtk_shape *rt_add_shape(rtk_frame *frame, rtk_shape_kind kind, rtk_color color, rtk_vec3 position,
                        float size);

// meshes.c
void rt_kept_meshes_init(rt_display *display, rt_memory *memory);
// Frees the meshes that were last drawn before that frame.
void rt_drop_meshes_before(rt_display *display, uint64_t frame_number);

// pointer.c
// Whether a widget takes this change of a key, so that the game must not see it.
bool rt_widgets_take_key(struct rt_local *local, uint32_t key, bool down);
// Whether the pointer is on a widget now, or one has a press that no frame has finished with.
bool rt_widgets_have_pointer(const struct rt_local *local);
// Gives the frame that begins its input, while the last frame's widgets are still listed.
void rt_take_pending_input(struct rt_local *local);
// For a playback: makes this the next frame's input.
void rt_set_pending_input(rt_display *display, const rtk_screen_input *input);

// widgets.c
void rt_widgets_init(rt_display *display, rt_memory *memory);

#endif
