// Loads a game with the libraries that it links, lays them out in one address range, and frees it.
#include "sandbox/loader/steps.h"
#include "sandbox/memory/address_space.h"
#include "sandbox/memory/fill.h"
#include "sandbox/memory/sanitizer.h"

#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

static bool can_open_plugins(const sandbox_image *image) {
    return sandbox_image_imports(image, "dlopen") || sandbox_image_imports(image, "dlmopen");
}

static bool needs_handles(const sandbox_image *image) {
    return sandbox_image_imports(image, "dlsym") || sandbox_image_imports(image, "dladdr1");
}

static size_t lay_out_handles(sandbox_image *image, size_t end) {
    for (size_t i = 0; i < image->module_count; i++) {
        image->modules[i].handle_offset = end;
        end += sizeof(struct link_map);
    }
    image->system_handle_offset = end;
    return align_up(end + sizeof(struct link_map), PAGE_BYTES);
}

// The modules have their offsets already.
static bool lay_out(sandbox_image *image, char **error) {
    bool has_plugins = can_open_plugins(image);
    size_t end =
        has_plugins || needs_handles(image) ? lay_out_handles(image, image->span) : image->span;
    image->libc_globals_offset = end;
    end = image->tls_offset = end + sizeof(libc_globals);
    for (size_t i = 0; i < image->module_count; i++) {
        const Elf64_Phdr *tls = module_segment(&image->modules[i], PT_TLS);
        if (tls) {
            image->modules[i].tls_offset = align_up(end, tls->p_align > 16 ? tls->p_align : 16);
            end = image->modules[i].tls_offset + tls->p_memsz;
        }
    }
    image->tls_end = end;
    image->span = align_up(end + (has_plugins ? PLUGIN_TLS_BYTES : 0), PAGE_BYTES);
    return image->span <= IMAGE_LIMIT_BYTES ||
           set_error(error, "%s has %zu MiB of code and globals, and the limit is %zu MiB",
                     image->modules[0].path, image->span / MIB, IMAGE_LIMIT_BYTES / MIB);
}

static bool check_sanitizer(const sandbox_image *image, char **error) {
    return HAS_ASAN || !sandbox_image_imports(image, "__asan_init") ||
           set_error(error,
                     "%s is built with -fsanitize=address; that needs a retick built by the "
                     "same compiler with -DRETICK_SANITIZE=ON",
                     image->modules[0].path);
}

static bool link_all(sandbox_image *image, char **error) {
    image_choose_allocator(image);
    image_order_initialization(image, &image->modules[0], image->init_order);
    ARRAY_OF(missing_symbol) missing = {0};
    bool linked = true;
    for (size_t i = 0; linked && i < image->module_count; i++) {
        const module *each = &image->modules[image->init_order[i]];
        linked = image_link(image, each, error);
        for (size_t j = 0; j < each->links->missing.count; j++) {
            *ARRAY_PUSH(&missing) = each->links->missing.items[j];
        }
    }
    if (linked && missing.count > 0) {
        *error = missing_explain(image->modules[0].path, missing.items, missing.count);
        linked = false;
    }
    free(missing.items);
    return linked;
}

static char *resolve_path(const char *path) {
    char *absolute = realpath(path, NULL);
    return absolute ? absolute : must_copy(path);
}

sandbox_image *image_load(const char *path, import_overrides overrides, char **error) {
    if (!fill_prepare()) {
        set_error(error, "can't create an in-memory file (memfd_create): %s", strerror(errno));
        return NULL;
    }
    sandbox_image *image = must_allocate(1, sizeof *image);
    image->overrides = overrides;
    image->files = (file_view){resolve_path, resolve_path};
    if (!image_add(image, path, 0, error) || !image_add_needed(image, 0, error) ||
        !check_sanitizer(image, error) || !lay_out(image, error) || !link_all(image, error)) {
        sandbox_image_free(image);
        return NULL;
    }
    image_inspect(image);
    image_find_globals(image);
    return image;
}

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
    plugin_files_free(image);
    free(image->dependencies.items);
    free(image->globals.items);
    free(image);
}
