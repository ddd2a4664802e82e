// Finds the parts of an image that hold the game's variables.
#include "sandbox/loader/steps.h"

// Leaves out the sections that the loader, coverage counters and sanitizers write to.
static bool holds_variables(const module *in, const Elf64_Shdr *section) {
    static const char *const others[] = {".got",       ".dynamic", "__sancov",
                                         "__llvm_prf", "asan_",    NULL};
    const Elf64_Phdr *relro = module_segment(in, PT_GNU_RELRO);
    return (section->sh_flags & (SHF_ALLOC | SHF_WRITE | SHF_TLS)) == (SHF_ALLOC | SHF_WRITE) &&
           module_holds(in, section->sh_addr, section->sh_size, PF_W) &&
           !(relro && section->sh_addr - relro->p_vaddr < relro->p_memsz) &&
           !has_any_prefix(module_section_name(in, section), others);
}

static void add_part(sandbox_image *image, global_range whole, size_t from, size_t to) {
    if (from < to) {
        whole.offset += from - whole.address;
        whole.address = from;
        whole.size = to - from;
        *ARRAY_PUSH(&image->globals) = whole;
    }
}

// Leaves out the variables of a C++ library that is linked statically.
static void add_range(sandbox_image *image, global_range whole) {
    size_t from = whole.address;
    for (size_t i = 0; i < whole.owner->runtime_symbols.count; i++) {
        const runtime_symbol *each = &whole.owner->runtime_symbols.items[i];
        if (each->is_thread_local == whole.is_thread_local &&
            each->address - whole.address < whole.size) {
            add_part(image, whole, from, each->address);
            from = each->address + each->size > from ? each->address + each->size : from;
        }
    }
    add_part(image, whole, from, whole.address + whole.size);
}

void image_find_globals(sandbox_image *image) {
    image->globals.count = 0;
    for (module *in = image->modules; in < image->modules + image->module_count; in++) {
        if (in->is_runtime || in->is_bypassed) {
            continue;
        }
        for (Elf_Scn *each = NULL; (each = elf_nextscn(in->elf, each));) {
            const Elf64_Shdr *section = elf64_getshdr(each);
            if (section && holds_variables(in, section)) {
                add_range(image, (global_range){in, module_section_name(in, section), false,
                                                section->sh_addr, in->offset + section->sh_addr,
                                                section->sh_size});
            }
        }
        const Elf64_Phdr *tls = module_segment(in, PT_TLS);
        if (tls) {
            add_range(image, (global_range){in, ".tdata", true, 0, in->tls_offset, tls->p_memsz});
        }
    }
}
