// What generated local code does besides reading: it changes the local world, starts tasks, and
// sends commands.
#ifndef GENERATED_LOCAL_ACTIONS_H
#define GENERATED_LOCAL_ACTIONS_H

#include "models.h"
#include "values.h"

// Takes one of the actions that the code is allowed.
void take_local_action(rtk_frame *frame, const generated_code *code, rtk_random *random);

#endif
