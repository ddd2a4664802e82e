// The Widgets check: a press of the pointer's main button reaches either a widget or the game, each
// whole click reaches its button once and in order, only a slider that is in use changes, and a
// frame has the screen's size that was last set.
//
// It doesn't check the other buttons, the sampler, the widgets' shapes or a slider's exact value.
#include "checks/report.h"

#include <stdlib.h>
#include <string.h>

typedef struct widget_model {
    rtk_vec2 pointer, screen_size;
    bool is_down, holds_slider;
    bool game_has_press; // since the last frame
    uint64_t held;       // or 0
    uint64_t releases[RTK_MAX_WAITING_CLICKS];
    size_t release_count;

    uint64_t frame_number;
    uint64_t released; // in that frame, or 0
} widget_model;

widget_model *widgets_create(void) {
    widget_model *model = must_allocate(1, sizeof *model);
    model->screen_size = rtk_v2(RTK_DEFAULT_SCREEN_WIDTH, RTK_DEFAULT_SCREEN_HEIGHT);
    return model;
}

bool widgets_have_waiting_clicks(const checked_machine *machine) {
    return machine->widgets->release_count > 0;
}

const rtk_widget *checks_widget_at(const rtk_machine *runtime, rtk_vec2 point) {
    const rtk_widget *widget, *top = NULL;
    for (uint32_t i = 0; (widget = rtk_machine_widget(runtime, i)); i++) {
        top = rtk_rect_contains(widget->area, point) ? widget : top;
    }
    return top;
}

static void change_button(widget_model *model, const rtk_widget *under, bool down) {
    bool is_on_held = under && under->id == model->held;
    if (!down && model->held && (model->holds_slider || is_on_held) &&
        model->release_count < RTK_MAX_WAITING_CLICKS) {
        model->releases[model->release_count++] = model->held;
    }
    bool takes_hold = down && under && !under->disabled && under->kind != RTK_WIDGET_PANEL;
    model->held = takes_hold ? under->id : 0;
    model->holds_slider = takes_hold && under->kind == RTK_WIDGET_SLIDER;
    model->game_has_press |= down && !under;
    model->is_down = down;
}

void checks_device_used(checked_machine *machine, const rtk_machine *runtime, const action *step) {
    widget_model *model = machine->widgets;
    if (step->kind == ACTION_POINTER) {
        model->pointer = step->pointer;
    } else if (step->kind == ACTION_RESIZE) {
        model->screen_size = step->screen_size;
    } else if (step->kind == ACTION_KEY && step->key.code == RTK_KEY_POINTER &&
               step->key.down != model->is_down) {
        change_button(model, checks_widget_at(runtime, model->pointer), step->key.down);
    }
}

static finding widget_violation(const checked_machine *machine, const char *code) {
    return violation("widgets", machine->info.predicted_tick, code, NULL);
}

void widgets_note(checked_machine *machine, const rtk_note *note) {
    widget_model *model = machine->widgets;
    // The teardown of a match is noted with the number of the frame that it belongs to or follows.
    if (note->kind != RTK_NOTE_FRAME_BEGIN || !note->data ||
        note->frame->number == model->frame_number) {
        return;
    }
    model->frame_number = note->frame->number;
    model->released = model->release_count ? model->releases[0] : 0;
    if (model->release_count) {
        memmove(model->releases, model->releases + 1, --model->release_count * sizeof(uint64_t));
    }
    if (note->frame->devices->pressed[RTK_KEY_POINTER] != model->game_has_press) {
        check_fail(machine, widget_violation(machine, "press-misrouted"), "%s",
                   model->game_has_press
                       ? "didn't give the game a press of the pointer that was on no widget"
                       : "gave the game a press of the pointer that was on a widget");
    }
    model->game_has_press = false;
}

void checks_frame_drawn(checked_machine *machine, const rtk_machine *runtime) {
    const widget_model *model = machine->widgets;
    if (machine->all->only_hashes) {
        return;
    }
    rtk_vec2 size = rtk_machine_screen(runtime)->size;
    if (size.x != model->screen_size.x || size.y != model->screen_size.y) {
        check_fail(machine, widget_violation(machine, "screen-size-wrong"),
                   "ran a frame for a screen of %g by %g, but its screen is %g by %g", size.x,
                   size.y, model->screen_size.x, model->screen_size.y);
    }
    uint64_t released = model->released;
    const rtk_widget *widget;
    for (uint32_t i = 0; (widget = rtk_machine_widget(runtime, i)); i++) {
        bool is_released = !widget->disabled && widget->id == released;
        released = is_released ? 0 : released;
        bool is_held = !widget->disabled && widget->id == model->held;
        if (widget->kind == RTK_WIDGET_BUTTON && widget->used != is_released) {
            check_fail(machine, widget_violation(machine, "click-wrong"), "%s of the button \"%s\"",
                       is_released ? "lost a click" : "made up or repeated a click", widget->name);
        } else if (widget->held != is_held || (widget->used && !is_held && !is_released)) {
            check_fail(machine, widget_violation(machine, "hold-wrong"), "%s the widget \"%s\"",
                       is_held ? "let the pointer lose hold of"
                               : "held or moved, without a press on it,",
                       widget->name);
        }
    }
}
