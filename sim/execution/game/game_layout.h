// Finds the layout of one of a loaded game's types.
#ifndef RETICK_GAME_GAME_LAYOUT_H
#define RETICK_GAME_GAME_LAYOUT_H

#include "debuginfo/layout.h"
#include "sandbox/sandbox.h"

// Like layout_find_in, for the game and then its libraries.
const layout *layout_find(const sandbox_image *image, const char *type_name, char **error);

#endif
