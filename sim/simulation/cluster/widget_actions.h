// Actions that name a widget, and the pointer's actions that they stand for.
#ifndef RETICK_CLUSTER_WIDGET_ACTIONS_H
#define RETICK_CLUSTER_WIDGET_ACTIONS_H

#include "model/plan.h"

#include <retick/machine.h>

typedef struct pointer_actions {
    action items[5];
    size_t count;
} pointer_actions;

// Translates a hover, a click or a drag for what the machine's latest frame shows. Returns NULL, or
// why that is impossible, for the caller to free.
char *widget_action_expand(const rtk_machine *runtime, const action *step, pointer_actions *steps);
// An action of that kind for one of the machine's buttons or sliders, whose name it borrows.
action widget_action_for(const rtk_machine *runtime, const rtk_widget *widget, action_kind kind);

// Finds a point of the widget that no later one covers. False if there seems to be none.
bool widget_find_free_point(const rtk_machine *runtime, const rtk_widget *widget, rtk_vec2 *point);

#endif
