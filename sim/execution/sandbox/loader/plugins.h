// Adds plugins to one machine's copy of an image, and removes them. It maps nothing.
#ifndef RETICK_SANDBOX_LOADER_PLUGINS_H
#define RETICK_SANDBOX_LOADER_PLUGINS_H

#include "sandbox/loader/image.h"

typedef struct plugin_request {
    const char *name;
    int flags;       // as for dlopen
    size_t caller;   // the offset of the module whose search paths count
    bool needs_copy; // for dlmopen: load it even if it is loaded already
    file_view files;
} plugin_request;

// A copy to which plugins can be added. The original must outlive it.
sandbox_image *image_copy(sandbox_image *original);
void image_free_copy(sandbox_image *copy);

// Finds or adds the module, and counts one more opening. New modules come last, with their linkage.
// Returns the offset of its handle. On failure returns 0, and sets *error, which the caller frees,
// unless RTLD_NOLOAD is the reason.
size_t image_open_plugin(sandbox_image *image, const plugin_request *request, char **error);
// Links a plugin again that lacked functions, and returns whether its linkage can be applied.
bool image_relink_plugin(sandbox_image *image, module *plugin);
// Writes the offsets of the modules whose constructors must run for this one, in their order.
// Returns how many.
size_t image_list_uninitialized(const sandbox_image *image, const module *root, size_t *offsets);
// Sets, for each module's index, whether anything keeps it loaded.
void image_mark_used(const sandbox_image *image, bool *is_used);
void image_remove_plugin(sandbox_image *image, size_t index);

#endif
