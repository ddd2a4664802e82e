// Random choices for the gestures that use a machine's widgets and its screen.
#ifndef RETICK_GENERATE_WIDGET_GESTURES_H
#define RETICK_GENERATE_WIDGET_GESTURES_H

#include "cluster/cluster.h"

// A click, a drag or a hover for one of the buttons and sliders that the machine shows. False if it
// shows none, in which case the generator isn't used.
bool sample_widget_action(const rtk_machine *runtime, rtk_random *random, action *step);
// The action that moves the pointer there. It names the widget at that point, if there is one,
// because that reads better in a scenario and doesn't depend on the layout.
action pointer_action_for(const rtk_machine *runtime, rtk_vec2 point);
action sample_resize(rtk_random *random);

#endif
