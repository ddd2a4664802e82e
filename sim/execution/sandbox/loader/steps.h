// The steps that image_load takes. Those that can fail set *error, which the caller frees.
#ifndef RETICK_SANDBOX_LOADER_STEPS_H
#define RETICK_SANDBOX_LOADER_STEPS_H

#include "sandbox/loader/image.h"

// The path of a library that `user` needs, which the caller frees, or NULL.
char *find_library(const char *name, const module *user, const module *game);
// Resolves every relocation into a fixup.
bool image_link(sandbox_image *image, char **error);
// Looks through the game's imports and code for what to warn of, and for its largest stack frame.
void image_inspect(sandbox_image *image);

#endif
