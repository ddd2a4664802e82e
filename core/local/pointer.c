// Decides whether a press of the pointer is for a widget or for the game. It decides as the press
// arrives, by the widgets that the player can see, so the sampler needn't wait for a frame.
#include "local/local.h"

#include <string.h>

// Held in place of a panel, or of a widget that was disabled when it was pressed.
#define NO_TARGET UINT64_MAX

static const rtk_widget *widget_at(const rt_display *display, rtk_vec2 point) {
    const rtk_widget *widgets = RT_ITEMS(display->widgets, rtk_widget);
    for (uint32_t i = RT_COUNT(display->widgets, rtk_widget); i-- > 0;) {
        if (rtk_rect_contains(widgets[i].area, point)) {
            return &widgets[i];
        }
    }
    return NULL;
}

static void press(rt_pending_input *pending, const rtk_widget *widget) {
    bool is_inert = widget->disabled || widget->kind == RTK_WIDGET_PANEL;
    pending->held_widget = is_inert ? NO_TARGET : widget->id;
    pending->holds_slider = widget->kind == RTK_WIDGET_SLIDER && !widget->disabled;
}

static void release(rt_pending_input *pending, const rtk_widget *widget, float x) {
    bool counts = pending->holds_slider || (widget && widget->id == pending->held_widget);
    if (counts && pending->release_count < RTK_MAX_WAITING_CLICKS) {
        pending->releases[pending->release_count++] = (rt_release){pending->held_widget, x};
    }
    pending->held_widget = 0;
    pending->holds_slider = false;
}

bool rt_widgets_take_key(rt_local *local, uint32_t key, bool down) {
    const rtk_devices *devices = &local->frame_devices;
    if (key < RTK_KEY_POINTER || key > RTK_KEY_POINTER_MIDDLE || devices->down[key]) {
        return false;
    }
    rt_pending_input *pending = &local->display.pending;
    bool *has_taken = &pending->has_taken[key - RTK_KEY_POINTER];
    if (*has_taken == down) {
        return down;
    }
    const rtk_widget *widget = widget_at(&local->display, devices->pointer);
    if (down && !widget && !pending->held_widget) {
        return false;
    }
    *has_taken = down;
    if (key == RTK_KEY_POINTER && !down) {
        release(pending, widget, devices->pointer.x);
    } else if (key == RTK_KEY_POINTER && widget) {
        press(pending, widget);
    }
    return true;
}

// A drag keeps the pointer from whatever it passes over, whether a widget or the game began it.
static uint64_t hovered_widget(const rt_local *local) {
    const rtk_devices *devices = &local->frame_devices;
    const rtk_widget *widget = widget_at(&local->display, devices->pointer);
    uint64_t held = local->display.pending.held_widget;
    bool is_free = held
                       ? widget && widget->id == held
                       : !devices->down[RTK_KEY_POINTER] && !devices->down[RTK_KEY_POINTER_RIGHT] &&
                             !devices->down[RTK_KEY_POINTER_MIDDLE];
    return widget && is_free ? widget->id : 0;
}

bool rt_widgets_have_pointer(const rt_local *local) {
    const rt_pending_input *pending = &local->display.pending;
    return pending->held_widget || pending->release_count || hovered_widget(local);
}

// A frame takes one click, so that each finds the widgets as the one before left them.
void rt_take_pending_input(rt_local *local) {
    rt_display *display = &local->display;
    rt_pending_input *pending = &display->pending;
    display->screen.pointer_on_ui = rt_widgets_have_pointer(local);
    display->hovered_widget = hovered_widget(local);
    display->input = (rtk_screen_input){pending->held_widget, .size = pending->screen_size};
    if (pending->release_count) {
        display->input.released_widget = pending->releases[0].widget;
        display->input.release_x = pending->releases[0].x;
        memmove(pending->releases, pending->releases + 1,
                --pending->release_count * sizeof(rt_release));
    }
}

void rt_set_pending_input(rt_display *display, const rtk_screen_input *input) {
    display->pending = (rt_pending_input){.screen_size = input->size,
                                          .held_widget = input->held_widget,
                                          .releases = {{input->released_widget, input->release_x}},
                                          .release_count = input->released_widget != 0};
}
