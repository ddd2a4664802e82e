// Decides whether malloc is served by the machine's heap or by an allocator of the game's own.
//
// The machine's heap is better for testing, as it fills its blocks, varies their order and can list
// them. So it takes the place of a library such as jemalloc, if the game can't tell the difference.
#include "sandbox/loader/bind.h"
#include "sandbox/loader/exports.h"
#include "sandbox/loader/steps.h"

static bool uses_more_than_allocation(const module *user, const module *library) {
    symbol_table table = module_read_symbols(user);
    for (size_t i = 1; i < table.count; i++) {
        elf_symbol wanted = module_describe_symbol(user, &table, i);
        if (wanted.symbol->st_shndx == SHN_UNDEF && !is_allocation_function(wanted.name) &&
            module_find_export(library, wanted.name, wanted.version)) {
            return true;
        }
    }
    return module_imports(user, "dlsym") || module_imports(user, "dlopen");
}

static bool only_replaces_malloc(const sandbox_image *image, const module *library) {
    if (!module_find_export(library, "malloc", NULL)) {
        return false;
    }
    for (const module *each = image->modules; each < image->modules + image->module_count; each++) {
        if (each != library && !each->is_runtime && uses_more_than_allocation(each, library)) {
            return false;
        }
    }
    return true;
}

static size_t offset_of(const sandbox_image *image, const scope *where, const char *name) {
    binding found = bind_export(image, where, name);
    return found.kind == FIXUP_IMAGE ? found.value : 0;
}

void image_choose_allocator(sandbox_image *image) {
    for (size_t i = 1; i < image->module_count; i++) {
        image->modules[i].is_bypassed = only_replaces_malloc(image, &image->modules[i]);
    }
    scope all = scope_of_game(image);
    if (offset_of(image, &all, "malloc")) {
        image->allocator =
            (own_allocator){.malloc = offset_of(image, &all, "malloc"),
                            .realloc = offset_of(image, &all, "realloc"),
                            .free = offset_of(image, &all, "free"),
                            .usable_size = offset_of(image, &all, "malloc_usable_size")};
    }
}
