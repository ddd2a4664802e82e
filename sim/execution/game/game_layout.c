// Lists the files of a game's image for the reader of debug information.
#include "game/game_layout.h"

#include <stdlib.h>

const layout *layout_find(const sandbox_image *image, const char *type_name, char **error) {
    ARRAY_OF(const char *) files = {0};
    for (const char *path = ""; path;) {
        path = sandbox_image_file(image, files.count);
        *ARRAY_PUSH(&files) = path;
    }
    const layout *type = layout_find_in(files.items, type_name, error);
    free((void *)files.items);
    return type;
}
