// Finds a struct member that its field table leaves out, where the gap could pass for padding. The
// runtime would not hash, compare, save or send such a member, so a desync in it would go unseen.
#ifndef RETICK_GAME_FIELD_TABLES_H
#define RETICK_GAME_FIELD_TABLES_H

#include "sandbox/sandbox.h"

#include <retick/inspect.h>

// Looks at the types of the match of a game on the ECS, which was built in `box`. Returns NULL, or
// what is left out, for the caller to free.
char *field_tables_check(const sandbox_image *image, sandbox *box, const rtk_game *game);

#endif
