// Keeps track of the plugins that one machine has opened, by the rules of the system's loader.
#include "sandbox/loader/plugins.h"

#include "sandbox/loader/bind.h"
#include "sandbox/loader/exports.h"
#include "sandbox/loader/steps.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

sandbox_image *image_copy(sandbox_image *original) {
    sandbox_image *copy = must_allocate(1, sizeof *copy);
    *copy = *original;
    copy->original = original;
    memset(&copy->plugin_files, 0, sizeof copy->plugin_files);
    memset(&copy->globals, 0, sizeof copy->globals);
    memset(&copy->dependencies, 0, sizeof copy->dependencies);
    copy->warning_count = copy->hazard_count = 0;
    for (size_t i = 0; i < original->dependencies.count; i++) {
        *ARRAY_PUSH(&copy->dependencies) = original->dependencies.items[i];
    }
    image_find_globals(copy);
    return copy;
}

static void forget_warnings(sandbox_image *copy) {
    while (copy->warning_count > 0) {
        free(copy->warnings[--copy->warning_count]);
    }
}

void image_free_copy(sandbox_image *copy) {
    forget_warnings(copy);
    for (size_t i = copy->linked_count; i < copy->module_count; i++) {
        plugin_file_release(&copy->modules[i]);
    }
    free(copy->dependencies.items);
    free(copy->globals.items);
    free(copy);
}

static void note_change(sandbox_image *image) {
    image->generation++;
    image->tls_end = image->original->tls_end;
    for (size_t i = image->linked_count; i < image->module_count; i++) {
        const Elf64_Phdr *tls = module_segment(&image->modules[i], PT_TLS);
        size_t end = tls ? image->modules[i].tls_offset + tls->p_memsz : 0;
        image->tls_end = end > image->tls_end ? end : image->tls_end;
    }
    image_find_globals(image);
}

// ---- Removing

void image_remove_plugin(sandbox_image *image, size_t index) {
    module *gone = &image->modules[index];
    size_t offset = gone->offset, kept = 0;
    plugin_file_release(gone);
    memmove(gone, gone + 1, (--image->module_count - index) * sizeof *gone);
    for (size_t i = 0; i < image->dependencies.count; i++) {
        dependency each = image->dependencies.items[i];
        if (each.user != offset && each.needed != offset) {
            image->dependencies.items[kept++] = each;
        }
    }
    image->dependencies.count = kept;
    for (size_t i = image->linked_count; i < image->module_count; i++) {
        module *each = &image->modules[i];
        each->loaded_by = each->loaded_by == offset ? 0 : each->loaded_by;
        each->plugin.group = each->plugin.group == offset ? each->offset : each->plugin.group;
    }
    note_change(image);
}

static void mark_used(const sandbox_image *image, const module *used, bool *is_used) {
    if (is_used[used - image->modules]) {
        return;
    }
    is_used[used - image->modules] = true;
    for (size_t i = 0; i < image->dependencies.count; i++) {
        const dependency *each = &image->dependencies.items[i];
        if (each->user == used->offset) {
            mark_used(image, image_module_at(image, each->needed), is_used);
        }
    }
}

void image_mark_used(const sandbox_image *image, bool *is_used) {
    memset(is_used, 0, image->module_count);
    for (const module *each = image->modules; each < image->modules + image->module_count; each++) {
        if (!each->plugin.file || each->plugin.is_pinned || each->plugin.open_count > 0) {
            mark_used(image, each, is_used);
        }
    }
}

// ---- Linking

static bool binds_at_once(const module *in) {
    return (module_dynamic(in, DT_FLAGS) & DF_BIND_NOW) ||
           (module_dynamic(in, DT_FLAGS_1) & DF_1_NOW);
}

static bool check_missing(const module *in, int flags, char **error) {
    bool is_lazy = !(flags & RTLD_NOW) && !binds_at_once(in);
    for (size_t i = 0; i < in->links->missing.count; i++) {
        const missing_symbol *each = &in->links->missing.items[i];
        if (!is_lazy || !each->is_only_called) {
            return set_error(error, "%s: undefined symbol: %s", in->path, each->name);
        }
    }
    return true;
}

static void keep_providers(sandbox_image *image, module *user) {
    user->plugin.lacks_functions = user->links->missing.count > 0;
    for (size_t i = 0; i < user->links->providers.count; i++) {
        provider each = user->links->providers.items[i];
        image_edit_module(image, each.offset)->plugin.is_pinned |= each.has_unique_symbol;
        image_add_dependency(image, (dependency){user->offset, each.offset, false});
    }
}

bool image_relink_plugin(sandbox_image *image, module *plugin) {
    char *error = NULL;
    bool is_linked = image_link(image, plugin, &error);
    free(error);
    if (is_linked) {
        keep_providers(image, plugin);
    }
    return is_linked;
}

// A thread-local's destructor, or the address sanitizer, would refer to the plugin after it is
// gone.
static bool must_stay(const module *in) {
    return in->is_runtime || (module_dynamic(in, DT_FLAGS_1) & DF_1_NODELETE) ||
           module_imports(in, "__cxa_thread_atexit") ||
           module_imports(in, "__cxa_thread_atexit_impl") || module_imports(in, "__asan_init");
}

static bool link_group(sandbox_image *image, size_t first, const plugin_request *request,
                       char **error) {
    module *group = &image->modules[first], *end = &image->modules[image->module_count];
    for (module *each = group; each < end; each++) {
        each->plugin.group = group->offset;
        each->plugin.binds_deeply = (request->flags & RTLD_DEEPBIND) || request->needs_copy;
        each->plugin.is_pinned = must_stay(each);
    }
    for (const module *each = group; each < end; each++) {
        if (!image_link(image, each, error) || !check_missing(each, request->flags, error)) {
            return false;
        }
    }
    for (module *each = group; each < end; each++) {
        keep_providers(image, each);
    }
    return true;
}

// ---- Opening

static module *add_group(sandbox_image *image, const char *path, const plugin_request *request,
                         char **error) {
    size_t first = image->module_count;
    if (image_add(image, path, request->caller, error) && image_add_needed(image, first, error) &&
        link_group(image, first, request, error)) {
        note_change(image);
        forget_warnings(image);
        image_inspect(image);
        return &image->modules[first];
    }
    while (image->module_count > first) {
        image_remove_plugin(image, image->module_count - 1);
    }
    return NULL;
}

static module *find_or_add(sandbox_image *image, const plugin_request *request, char **error) {
    module *found = request->needs_copy ? NULL : image_find_soname(image, request->name);
    if (found) {
        return found;
    }
    char *path = find_library(image, request->name, image_module_at(image, request->caller));
    if (!path) {
        set_error(error, "%s: cannot open shared object file: No such file or directory",
                  request->name);
        return NULL;
    }
    found = request->needs_copy ? NULL : image_find_path(image, path);
    if (!found && !(request->flags & RTLD_NOLOAD)) {
        found = add_group(image, path, request, error);
    }
    free(path);
    return found;
}

size_t image_open_plugin(sandbox_image *image, const plugin_request *request, char **error) {
    if (share_library(request->name)) {
        return image->system_handle_offset;
    }
    image->files = request->files;
    module *opened = find_or_add(image, request, error);
    if (!opened) {
        return 0;
    }
    opened->plugin.open_count++;
    opened->plugin.is_pinned |= (request->flags & RTLD_NODELETE) != 0;
    if (request->flags & RTLD_GLOBAL) {
        scope group = scope_of_handle(image, opened);
        for (size_t i = 0; i < group.count; i++) {
            image_edit_module(image, group.modules[i]->offset)->plugin.is_local = false;
        }
    }
    return opened->handle_offset;
}

size_t image_list_uninitialized(const sandbox_image *image, const module *root, size_t *offsets) {
    size_t count = 0, all = image_order_initialization(image, root, offsets);
    for (size_t i = 0; i < all; i++) {
        const module *each = &image->modules[offsets[i]];
        if (each->plugin.file && each->plugin.init_number == 0) {
            offsets[count++] = each->offset;
        }
    }
    return count;
}
