// Stands in for the system's dynamic loader, which doesn't know of a machine's modules.
#include "sandbox/hooks/hooks.h"
#include "sandbox/memory/sanitizer.h"
#include "sandbox/memory/switch.h"

#include <dlfcn.h>
#include <string.h>

// The first word is an address here: see relocate in loader/link.c.
static void *hook_tls_get_addr(const uintptr_t index[2]) {
    return as_pointer(index[0] + index[1] + switch_tls_shift);
}

static const module *module_at(const void *address) {
    const sandbox *box = calling_box();
    return image_module_at(box->image, (uintptr_t)address - box->base);
}

// C++ exceptions find their unwind tables with this.
static int hook_dl_find_object(void *address, struct dl_find_object *result) {
#if HAS_ASAN
    __asan_handle_no_return(); // the private C++ library throws unseen by the sanitizer
#endif
    const module *found = module_at(address);
    if (!found) {
        return _dl_find_object(address, result);
    }
    uintptr_t start = calling_box()->base + found->offset;
    const Elf64_Phdr *tables = module_segment(found, PT_GNU_EH_FRAME);
    *result = (struct dl_find_object){.dlfo_map_start = as_pointer(start),
                                      .dlfo_map_end = as_pointer(start + found->span),
                                      .dlfo_eh_frame =
                                          tables ? as_pointer(start + tables->p_vaddr) : NULL};
    return 0;
}

static int hook_dl_iterate_phdr(int (*visit)(struct dl_phdr_info *, size_t, void *), void *data) {
    const sandbox *box = calling_box();
    for (size_t i = 0; i < box->image->module_count; i++) {
        const module *each = &box->image->modules[i];
        struct dl_phdr_info info = {.dlpi_addr = box->base + each->offset,
                                    .dlpi_name = each->path,
                                    .dlpi_phdr = each->segments,
                                    .dlpi_phnum = (Elf64_Half)each->segment_count};
        int status = visit(&info, offsetof(struct dl_phdr_info, dlpi_adds), data);
        if (status != 0) {
            return status;
        }
    }
    return dl_iterate_phdr(visit, data);
}

// A game may use this to find the assets that lie beside it.
static int hook_dladdr(const void *address, Dl_info *info) {
    const module *found = module_at(address);
    if (!found) {
        return dladdr(address, info);
    }
    *info = (Dl_info){.dli_fname = found->path,
                      .dli_fbase = as_pointer(calling_box()->base + found->offset)};
    return 1;
}

// The handle for the game itself, and for any library of its own, is the machine.
static void *hook_dlopen(const char *path, int flags) {
    sandbox *box = calling_box();
    for (size_t i = 0; path && i < box->image->module_count; i++) {
        const module *each = &box->image->modules[i];
        const char *soname = module_string(each, module_dynamic(each, DT_SONAME));
        if (strcmp(basename(path), each->name) == 0 || strcmp(path, soname) == 0) {
            return box;
        }
    }
    return path ? dlopen(path, flags) : box;
}

static void *hook_dlsym(void *handle, const char *name) {
    const sandbox *box = calling_box();
    if (handle != box && handle != RTLD_DEFAULT && handle != RTLD_NEXT) {
        return dlsym(handle, name);
    }
    void *address = handle == RTLD_NEXT ? NULL : sandbox_symbol(box, name);
    address = address ? address : as_pointer(box->image->overrides.find_hook(name));
    return address ? address : dlsym(RTLD_DEFAULT, name);
}

static int hook_dlclose(void *handle) {
    return handle == calling_box() ? 0 : dlclose(handle);
}

const hook dlfcn_hooks[] = {
    HOOK("__tls_get_addr", hook_tls_get_addr),
    HOOK("_dl_find_object", hook_dl_find_object),
    HOOK("dl_iterate_phdr", hook_dl_iterate_phdr),
    HOOK("dladdr", hook_dladdr),
    HOOK("dlopen", hook_dlopen),
    HOOK("dlsym", hook_dlsym),
    HOOK("dlclose", hook_dlclose),
    {0},
};
