// Adds modules to an image with the libraries that they need, and orders their constructors.
#include "sandbox/loader/steps.h"
#include "sandbox/memory/address_space.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

bool share_library(const char *name) {
    // A process can have only one copy of each of these.
    static const char *const shared[] = {
        "libc.so.",       "libm.so.",     "libmvec.so.", "libdl.so.",
        "libpthread.so.", "librt.so.",    "libutil.so.", "libresolv.so.",
        "ld-linux-",      "libubsan.so.", NULL};
    static const char *const address_sanitizers[] = {"libasan.so.", "libclang_rt.asan", NULL};
    name = basename(name);
    if (has_any_prefix(name, address_sanitizers)) {
        return true;
    }
    if (!has_any_prefix(name, shared)) {
        return false;
    }
    // If this fails, the symbols that are then missing are reported.
    (void)dlopen(name, RTLD_NOW | RTLD_GLOBAL);
    return true;
}

module *image_find_soname(sandbox_image *image, const char *name) {
    for (module *each = image->modules; each < image->modules + image->module_count; each++) {
        uint64_t soname = module_dynamic(each, DT_SONAME);
        if (soname && strcmp(module_string(each, soname), name) == 0) {
            return each;
        }
        // A library without one is known by the name under which it was linked.
        if (!soname && !each->plugin.file && strcmp(each->name, name) == 0) {
            return each;
        }
    }
    return NULL;
}

module *image_find_path(sandbox_image *image, const char *path) {
    for (module *each = image->modules; each < image->modules + image->module_count; each++) {
        if (strcmp(each->path, path) == 0) {
            return each;
        }
    }
    return NULL;
}

static bool add_linked(sandbox_image *image, const char *path, module *added, char **error) {
    if (!module_load(added, path, image, error)) {
        return false;
    }
    added->offset = align_up(image->span, added->alignment);
    image->span = added->offset + added->span;
    image->alignment = added->alignment > image->alignment ? added->alignment : image->alignment;
    image->linked_count++;
    return true;
}

static bool add_plugin(sandbox_image *image, const char *path, module *added, char **error) {
    if (!plugin_file_acquire(image, path, added, error)) {
        return false;
    }
    if (!image_place_plugin(image, added, error)) {
        plugin_file_release(added);
        return false;
    }
    added->plugin.is_local = true;
    return true;
}

module *image_add(sandbox_image *image, const char *path, size_t loaded_by, char **error) {
    if (image->module_count == MAX_MODULES) {
        set_error(error, "%s uses more than %d libraries, which is Retick's limit",
                  image->modules[0].path, MAX_MODULES - 1);
        return NULL;
    }
    module *added = &image->modules[image->module_count];
    if (!(image->original ? add_plugin : add_linked)(image, path, added, error)) {
        return NULL;
    }
    added->loaded_by = loaded_by;
    if (added->largest_frame_bytes > image->largest_frame_bytes) {
        image->largest_frame_bytes = added->largest_frame_bytes;
    }
    image->module_count++;
    return added;
}

static module *add_library(sandbox_image *image, const char *name, const module *user,
                           char **error) {
    module *found = image_find_soname(image, name);
    if (found) {
        return found;
    }
    char *path = find_linked_library(image, name, user);
    if (!path) {
        set_error(error,
                  "%s needs %s, which wasn't found; install it, put it beside the game, or add its "
                  "folder to LD_LIBRARY_PATH",
                  user->path, name);
        return NULL;
    }
    found = image_find_path(image, path);
    found = found ? found : image_add(image, path, user->offset, error);
    free(path);
    return found;
}

bool image_add_needed(sandbox_image *image, size_t first, char **error) {
    for (size_t index = first; index < image->module_count; index++) {
        const module *user = &image->modules[index];
        for (const Elf64_Dyn *entry = user->dynamic; entry < user->dynamic + user->dynamic_count;
             entry++) {
            if (entry->d_tag != DT_NEEDED ||
                share_library(module_string(user, entry->d_un.d_val))) {
                continue;
            }
            const module *needed =
                add_library(image, module_string(user, entry->d_un.d_val), user, error);
            if (!needed) {
                return false;
            }
            image_add_dependency(image, (dependency){user->offset, needed->offset, true});
        }
    }
    return true;
}

typedef struct ordering {
    const sandbox_image *image;
    bool visited[MAX_MODULES];
    size_t *order, count;
} ordering;

static bool lists(const sandbox_image *image, const module *user, const module *needed) {
    for (size_t i = 0; i < image->dependencies.count; i++) {
        const dependency *each = &image->dependencies.items[i];
        if (each->is_listed && each->user == user->offset && each->needed == needed->offset) {
            return true;
        }
    }
    return false;
}

static void visit(ordering *self, size_t index) {
    const module *modules = self->image->modules;
    self->visited[index] = true;
    for (size_t other = self->image->module_count; other-- > 0;) {
        if (!self->visited[other] && lists(self->image, &modules[index], &modules[other])) {
            visit(self, other);
        }
    }
    self->order[self->count++] = index;
}

size_t image_order_initialization(const sandbox_image *image, const module *root, size_t *order) {
    ordering self = {.image = image};
    self.order = order;
    visit(&self, (size_t)(root - image->modules));
    return self.count;
}
