// Finds the layout of one of a loaded game's types, and the field at an offset in it.
#ifndef RETICK_GAME_GAME_LAYOUT_H
#define RETICK_GAME_GAME_LAYOUT_H

#include "debuginfo/layout.h"
#include "sandbox/sandbox.h"

// Like layout_find_in, for the game and then its libraries.
const layout *layout_find(const sandbox_image *image, const char *type_name, char **error);
// Writes the name of the field that holds a byte, and returns its extent. If `type` is NULL or has
// no field there, the name is "bytes[OFFSET]" and the extent is the four aligned bytes around it.
byte_range save_field_at(const layout *type, size_t offset, char name[FIELD_PATH_BYTES]);

#endif
