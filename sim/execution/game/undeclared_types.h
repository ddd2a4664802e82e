// Finds a type that a game's code can pass to the runtime although no declaration names it. The
// runtime could only report that when the call is made, which may be rare.
#ifndef RETICK_GAME_UNDECLARED_TYPES_H
#define RETICK_GAME_UNDECLARED_TYPES_H

#include "sandbox/sandbox.h"

#include <retick/inspect.h>

// Looks at a game on the ECS, which `declare` built in `box`. Returns NULL, or what is missing and
// how to add it, for the caller to free.
char *undeclared_types_check(const sandbox_image *image, const sandbox *box, const rtk_game *game,
                             sandbox_any_function declare);

#endif
