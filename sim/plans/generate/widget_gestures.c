// Chooses widgets, values for sliders, and sizes for the screen.
#include "generate/widget_gestures.h"

#include "checks/checks.h"
#include "cluster/widget_actions.h"
#include "generate/random.h"

enum {
    SLIDER_STOPS = 20
};

// The ends are favoured, as that is where a game's limits are.
static float sample_value(const rtk_widget *slider, rtk_random *random) {
    uint32_t stop = one_in(random, 3) ? SLIDER_STOPS * rtk_random_below(random, 2)
                                      : random_between(random, 0, SLIDER_STOPS);
    float share = one_in(random, 4) ? rtk_random_between(random, 0, 1) : (float)stop / SLIDER_STOPS;
    return rtk_clamp(rtk_lerp(slider->min, slider->max, share), slider->min, slider->max);
}

bool sample_widget_action(const rtk_machine *runtime, rtk_random *random, action *step) {
    const rtk_widget *widget, *chosen = NULL;
    for (uint32_t i = 0, total = 0; (widget = rtk_machine_widget(runtime, i)); i++) {
        uint32_t weight = widget->kind == RTK_WIDGET_PANEL ? 0 : widget->disabled ? 1 : 8;
        total += weight;
        chosen = weight && rtk_random_below(random, total) < weight ? widget : chosen;
    }
    if (!chosen) {
        return false;
    }
    action_kind kind = chosen->disabled || one_in(random, 4) ? ACTION_HOVER
                       : chosen->kind == RTK_WIDGET_SLIDER   ? ACTION_DRAG
                                                             : ACTION_CLICK;
    *step = widget_action_for(runtime, chosen, kind);
    step->widget.value = kind == ACTION_DRAG ? sample_value(chosen, random) : 0;
    return true;
}

action pointer_action_for(const rtk_machine *runtime, rtk_vec2 point) {
    const rtk_widget *widget = checks_widget_at(runtime, point);
    // Along a slider that is held, the exact point matters.
    return widget && widget->kind != RTK_WIDGET_PANEL && !widget->held
               ? widget_action_for(runtime, widget, ACTION_HOVER)
               : (action){.kind = ACTION_POINTER, .pointer = point};
}

action sample_resize(rtk_random *random) {
    static const rtk_vec2 sizes[] = {{640, 480},   {800, 600},   {720, 1280},  {1280, 720},
                                     {1920, 1080}, {3440, 1440}, {3840, 2160}, {321, 199}};
    return (action){.kind = ACTION_RESIZE, .screen_size = PICK(random, sizes)};
}
