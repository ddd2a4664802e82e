// Looks up a game's types in its debug information, and their fields by offset.
#include "game/game_layout.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

byte_range save_field_at(const layout *type, size_t offset, char name[FIELD_PATH_BYTES]) {
    field_location field;
    if (type && layout_field_at(type->root, offset, &field)) {
        memcpy(name, field.path, FIELD_PATH_BYTES);
        return field.bytes;
    }
    snprintf(name, FIELD_PATH_BYTES, "bytes[%zu]", offset);
    return (byte_range){offset / 4 * 4, offset / 4 * 4 + 4};
}
