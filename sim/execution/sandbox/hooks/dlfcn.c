// Describes a machine's modules, which the system's dynamic loader doesn't know of.
#include "sandbox/hooks/hooks.h"
#include "sandbox/machine/plugins.h"
#include "sandbox/memory/sanitizer.h"
#include "sandbox/memory/switch.h"

#include <dlfcn.h>

enum {
    MAX_HOST_SEGMENTS = 32
};

// The first word is an address here: see relocate_to in loader/link.c.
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
    if (sandbox_owner_of((uintptr_t)__builtin_frame_address(0)).region == SANDBOX_REGION_STACK) {
        __asan_handle_no_return(); // the private C++ library throws unseen by the sanitizer
    }
#endif
    const module *found = module_at(address);
    if (!found) {
        return _dl_find_object(address, result);
    }
    uintptr_t start = calling_box()->base + found->offset;
    const Elf64_Phdr *tables = module_segment(found, PT_GNU_EH_FRAME);
    *result = (struct dl_find_object){.dlfo_map_start = as_pointer(start),
                                      .dlfo_map_end = as_pointer(start + found->span),
                                      .dlfo_link_map = plugins_handle_of(calling_box(), found),
                                      .dlfo_eh_frame =
                                          tables ? as_pointer(start + tables->p_vaddr) : NULL};
    return 0;
}

typedef struct iteration {
    int (*visit)(struct dl_phdr_info *, size_t, void *);
    void *data;
} iteration;

// An unwinder needs the host's code. A garbage collector must not scan the host's variables, as
// what they hold depends on the other machines.
static int visit_host_module(struct dl_phdr_info *whole, size_t size, void *argument) {
    (void)size;
    const iteration *self = argument;
    Elf64_Phdr segments[MAX_HOST_SEGMENTS];
    struct dl_phdr_info info = {
        .dlpi_addr = whole->dlpi_addr, .dlpi_name = whole->dlpi_name, .dlpi_phdr = segments};
    for (size_t i = 0; i < whole->dlpi_phnum && info.dlpi_phnum < MAX_HOST_SEGMENTS; i++) {
        const Elf64_Phdr *each = &whole->dlpi_phdr[i];
        if (each->p_type == PT_GNU_EH_FRAME ||
            (each->p_type == PT_LOAD && !(each->p_flags & PF_W))) {
            segments[info.dlpi_phnum++] = *each;
        }
    }
    // Without the counts of changes, an unwinder keeps no pointer to the segments.
    return self->visit(&info, offsetof(struct dl_phdr_info, dlpi_adds), self->data);
}

static int hook_dl_iterate_phdr(int (*visit)(struct dl_phdr_info *, size_t, void *), void *data) {
    const sandbox *box = calling_box();
    for (size_t i = 0; i < box->image->module_count; i++) {
        const module *each = &box->image->modules[i];
        uintptr_t tls = module_segment(each, PT_TLS) ? box->base + each->tls_offset : 0;
        struct dl_phdr_info info = {.dlpi_addr = box->base + each->offset,
                                    .dlpi_name = each->path,
                                    .dlpi_phdr = each->segments,
                                    .dlpi_phnum = (Elf64_Half)each->segment_count,
                                    .dlpi_adds = box->image->generation + 1,
                                    .dlpi_subs = box->image->generation,
                                    .dlpi_tls_modid = tls,
                                    .dlpi_tls_data =
                                        tls ? as_pointer(tls + switch_tls_shift) : NULL};
        int status = visit(&info, sizeof info, data);
        if (status != 0) {
            return status;
        }
    }
    return dl_iterate_phdr(visit_host_module, &(iteration){visit, data});
}

static const elf_symbol *export_at(const module *in, uint64_t address) {
    for (size_t i = 0; i < in->exports.count; i++) {
        const Elf64_Sym *each = in->exports.items[i].symbol;
        if (ELF64_ST_TYPE(each->st_info) != STT_TLS && each->st_shndx != SHN_ABS &&
            (address == each->st_value || address - each->st_value < each->st_size)) {
            return &in->exports.items[i];
        }
    }
    return NULL;
}

// A game may use this to find the assets that lie beside it.
static int hook_dladdr1(const void *address, Dl_info *info, const void **extra, int wanted) {
    const module *found = module_at(address);
    if (!found) {
        return dladdr1(address, info, (void **)extra, wanted);
    }
    uintptr_t start = calling_box()->base + found->offset;
    const elf_symbol *named = export_at(found, (uintptr_t)address - start);
    *info = (Dl_info){.dli_fname = found->path,
                      .dli_fbase = as_pointer(start),
                      .dli_sname = named ? named->name : NULL,
                      .dli_saddr = named ? as_pointer(start + named->symbol->st_value) : NULL};
    if (wanted == RTLD_DL_LINKMAP) {
        *extra = plugins_handle_of(calling_box(), found);
    } else if (wanted == RTLD_DL_SYMENT) {
        *extra = named ? named->symbol : NULL;
    }
    return 1;
}

static int hook_dladdr(const void *address, Dl_info *info) {
    const void *unused;
    return hook_dladdr1(address, info, &unused, 0);
}

const hook dlfcn_hooks[] = {
    HOOK("__tls_get_addr", hook_tls_get_addr),
    HOOK("_dl_find_object", hook_dl_find_object),
    HOOK("dl_iterate_phdr", hook_dl_iterate_phdr),
    HOOK("dladdr", hook_dladdr),
    HOOK("dladdr1", hook_dladdr1),
    {0},
};
