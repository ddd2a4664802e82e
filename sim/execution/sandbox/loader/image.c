// Looks things up in a loaded image, and frees it.
#include "sandbox/loader/image.h"

#include <stdlib.h>
#include <string.h>

void sandbox_image_free(sandbox_image *image) {
    if (!image) {
        return;
    }
    for (size_t i = 0; i < image->module_count; i++) {
        module_close(&image->modules[i]);
    }
    for (size_t i = 0; i < image->warning_count; i++) {
        free(image->warnings[i]);
    }
    free(image->exports.items);
    free(image->fixups.items);
    free(image->globals.items);
    free(image);
}

const char *sandbox_image_file(const sandbox_image *image, size_t index) {
    return index < image->module_count ? image->modules[index].path : NULL;
}

const module *image_module_at(const sandbox_image *image, size_t offset) {
    for (size_t i = 0; i < image->module_count; i++) {
        if (offset - image->modules[i].offset < image->modules[i].span) {
            return &image->modules[i];
        }
    }
    return NULL;
}

void sandbox_image_set_timeout(sandbox_image *image, uint64_t timeout_us) {
    image->timeout_ns = timeout_us * 1000;
}

const elf_export *image_find_export(const sandbox_image *image, const char *name,
                                    const char *version) {
    size_t low = 0, high = image->exports.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (strcmp(image->exports.items[middle].name, name) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    for (; low < image->exports.count && strcmp(image->exports.items[low].name, name) == 0; low++) {
        const elf_export *found = &image->exports.items[low];
        if (version && found->version ? strcmp(version, found->version) == 0
                                      : found->is_default_version) {
            return found;
        }
    }
    return NULL;
}
