// Looks things up in a loaded image.
#include "sandbox/loader/image.h"

#include <stdlib.h>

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

module *image_edit_module(sandbox_image *image, size_t offset) {
    return &image->modules[image_module_at(image, offset) - image->modules];
}

void image_add_dependency(sandbox_image *image, dependency added) {
    for (size_t i = 0; i < image->dependencies.count; i++) {
        const dependency *known = &image->dependencies.items[i];
        if (known->user == added.user && known->needed == added.needed) {
            return;
        }
    }
    *ARRAY_PUSH(&image->dependencies) = added;
}

void sandbox_image_set_timeout(sandbox_image *image, uint64_t timeout_us) {
    image->timeout_ns = timeout_us * 1000;
}

bool module_has_runtime_code_at(const module *in, uint64_t address) {
    for (size_t i = 0; i < in->runtime_symbols.count; i++) {
        const runtime_symbol *each = &in->runtime_symbols.items[i];
        if (!each->is_thread_local && address - each->address < each->size) {
            return true;
        }
    }
    return false;
}

static int compare_with_trap(const void *key, const void *item) {
    uint64_t address = *(const uint64_t *)key, other = ((const trap *)item)->address;
    return (address > other) - (address < other);
}

const trap *module_trap_at(const module *in, uint64_t address) {
    return in->traps.count == 0 ? NULL
                                : bsearch(&address, in->traps.items, in->traps.count, sizeof(trap),
                                          compare_with_trap);
}
