// Finds widgets by name, and works out how a pointer would use them.
#include "cluster/widget_actions.h"

#include "checks/checks.h"

#include <string.h>

enum {
    TRIES_PER_SIDE = 15
};

static bool has_name(const rtk_widget *widget, const char *name) {
    return widget->kind != RTK_WIDGET_PANEL && strcmp(widget->name, name) == 0;
}

action widget_action_for(const rtk_machine *runtime, const rtk_widget *widget, action_kind kind) {
    action step = {.kind = kind, .text = widget->name};
    uint32_t count = 0;
    const rtk_widget *other;
    for (uint32_t i = 0; (other = rtk_machine_widget(runtime, i)); i++) {
        count += has_name(other, widget->name);
        step.widget.nth = other == widget ? count : step.widget.nth;
    }
    step.widget.nth = count > 1 ? step.widget.nth : 0;
    return step;
}

// The shares of a side, starting with the middle.
static float share_of_side(int try) {
    return ((float)((try + TRIES_PER_SIDE / 2) % TRIES_PER_SIDE) + 0.5F) / TRIES_PER_SIDE;
}

bool widget_find_free_point(const rtk_machine *runtime, const rtk_widget *widget, rtk_vec2 *point) {
    rtk_rect area = widget->area;
    for (int i = 0; i < TRIES_PER_SIDE * TRIES_PER_SIDE; i++) {
        *point = rtk_v2(area.x + area.width * share_of_side(i % TRIES_PER_SIDE),
                        area.y + area.height * share_of_side(i / TRIES_PER_SIDE));
        if (checks_widget_at(runtime, *point) == widget) {
            return true;
        }
    }
    return false;
}

// Returns NULL, or what is wrong with the widget.
static const char *find_widget(const rtk_machine *runtime, const action *step,
                               const rtk_widget **found, rtk_vec2 *point) {
    uint32_t count = 0, nth = step->widget.nth;
    const rtk_widget *widget;
    for (uint32_t i = 0; (widget = rtk_machine_widget(runtime, i)); i++) {
        if (has_name(widget, step->text) && ++count == (nth ? nth : 1)) {
            *found = widget;
        }
    }
    if (!*found || (count > 1 && !nth)) {
        return *found ? "is not the only one of that name" : "isn't shown";
    }
    if (step->kind != ACTION_HOVER && (*found)->disabled) {
        return "is disabled";
    }
    if (step->kind == ACTION_DRAG && (*found)->kind != RTK_WIDGET_SLIDER) {
        return "is a button, and only a slider can be dragged";
    }
    return widget_find_free_point(runtime, *found, point) ? NULL : "is covered by other widgets";
}

// The ends lie beyond the slider, so that rounding can't fall short of them.
static float x_of_value(const rtk_widget *slider, float value) {
    rtk_rect area = slider->area;
    if (value <= slider->min || value >= slider->max) {
        return value <= slider->min ? area.x - 1 : area.x + area.width + 1;
    }
    return (float)(area.x + area.width * ((double)value - slider->min) /
                                ((double)slider->max - slider->min));
}

static void add_move(pointer_actions *steps, rtk_vec2 point) {
    steps->items[steps->count++] = (action){.kind = ACTION_POINTER, .pointer = point};
}

static void add_button(pointer_actions *steps, bool down) {
    steps->items[steps->count++] = (action){.kind = ACTION_KEY, .key = {RTK_KEY_POINTER, down}};
}

char *widget_action_expand(const rtk_machine *runtime, const action *step, pointer_actions *steps) {
    const rtk_widget *widget = NULL;
    rtk_vec2 point;
    const char *problem = find_widget(runtime, step, &widget, &point);
    if (problem) {
        return must_format("\"%s\": the widget \"%s\" %s", step->machine, step->text, problem);
    }
    steps->count = 0;
    if (step->kind == ACTION_HOVER) {
        add_move(steps, point);
        return NULL;
    }
    add_button(steps, false); // in case it is held
    add_move(steps, point);
    add_button(steps, true);
    if (step->kind == ACTION_DRAG) {
        add_move(steps, rtk_v2(x_of_value(widget, step->widget.value), point.y));
    }
    add_button(steps, false);
    return NULL;
}
