// Everything that a game's own code needs. Hosts add <retick/machine.h>, tools <retick/inspect.h>.
#ifndef RETICK_RETICK_H
#define RETICK_RETICK_H

#include <retick/access.h>
#include <retick/admission.h>
#include <retick/authority.h>
#include <retick/containers.h>
#include <retick/draw.h>
#include <retick/dynamic.h>
#include <retick/frame.h>
#include <retick/game.h>
#include <retick/math.h>
#include <retick/operators.h>
#include <retick/pacing.h>
#include <retick/saved_match.h>
#include <retick/tasks.h>
#include <retick/tick.h>
#include <retick/widgets.h>

#endif
