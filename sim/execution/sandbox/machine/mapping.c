// Maps, relocates, initializes and protects one copy of an image.
#include "sandbox/machine/mapping.h"

#include "sandbox/memory/fill.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int access_of(const Elf64_Phdr *segment) {
    return (segment->p_flags & PF_R ? PROT_READ : 0) | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
           (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

// The image's range is already mapped as zeros, which serve as .bss.
static bool map_module(const sandbox *box, const module *from) {
    for (size_t i = 0; i < from->segment_count; i++) {
        const Elf64_Phdr *segment = &from->segments[i];
        if (segment->p_type != PT_LOAD || segment->p_filesz == 0) {
            continue;
        }
        uintptr_t start = box->base + from->offset + segment->p_vaddr;
        uintptr_t end = start + segment->p_filesz, lead = start % PAGE_BYTES;
        if (mmap(as_pointer(start - lead), segment->p_filesz + lead, access_of(segment),
                 MAP_PRIVATE | MAP_FIXED, from->file,
                 (off_t)(segment->p_offset - lead)) == MAP_FAILED) {
            return false;
        }
        if (segment->p_flags & PF_W) {
            memset(as_pointer(end), 0, align_up(end, PAGE_BYTES) - end);
        }
    }
    return true;
}

static void store_word(const sandbox *box, const fixup *at, uint64_t word) {
    memcpy(as_pointer(box->base + at->offset), &word, sizeof word);
}

static void apply_fixups(const sandbox *box) {
    const uintptr_t addends[] = {
        [FIXUP_ABSOLUTE] = 0,
        [FIXUP_IMAGE] = box->base,
        [FIXUP_THREAD] = box->base - (uintptr_t)__builtin_thread_pointer(),
        [FIXUP_INDIRECT] = box->base,
    };
    for (size_t i = 0; i < box->image->fixups.count; i++) {
        const fixup *each = &box->image->fixups.items[i];
        store_word(box, each, each->value + addends[each->kind]);
    }
}

bool machine_map_image(const sandbox *box) {
    bool mapped = fill_map(box->base, box->image->span, 0);
    for (size_t i = 0; mapped && i < box->image->module_count; i++) {
        mapped = map_module(box, &box->image->modules[i]);
    }
    if (mapped) {
        apply_fixups(box);
    }
    return mapped;
}

void machine_init_thread_locals(const sandbox *box, uintptr_t shift) {
    for (size_t i = 0; i < box->image->module_count; i++) {
        const module *each = &box->image->modules[i];
        const Elf64_Phdr *tls = module_segment(each, PT_TLS);
        if (tls) {
            memcpy(as_pointer(box->base + each->tls_offset + shift),
                   as_pointer(box->base + each->offset + tls->p_vaddr), tls->p_filesz);
        }
    }
}

static void protect_constants(const sandbox *box) {
    for (size_t i = 0; i < box->image->module_count; i++) {
        const module *each = &box->image->modules[i];
        const Elf64_Phdr *relro = module_segment(each, PT_GNU_RELRO);
        if (relro) {
            uintptr_t start = box->base + each->offset + relro->p_vaddr;
            uintptr_t first = align_down(start, PAGE_BYTES);
            mprotect(as_pointer(first), align_down(start + relro->p_memsz, PAGE_BYTES) - first,
                     PROT_READ);
        }
    }
}

static sandbox_any_function as_function(uintptr_t address) {
    return (sandbox_any_function)address; // NOLINT(performance-no-int-to-ptr): it is loaded code
}

static uintptr_t call_resolver(uintptr_t resolver) {
    return ((uintptr_t(*)(void))as_function(resolver))();
}

static void run_constructors(const sandbox *box, const module *of) {
    typedef void constructor(int, char **, char **);
    static char name[] = "game";
    static char *arguments[] = {name, NULL};
    uintptr_t start = box->base + of->offset;
    if (module_dynamic(of, DT_INIT)) {
        ((constructor *)as_function(start + module_dynamic(of, DT_INIT)))(1, arguments, environ);
    }
    constructor **list = as_pointer(start + module_dynamic(of, DT_INIT_ARRAY));
    for (size_t i = 0; i < module_dynamic(of, DT_INIT_ARRAYSZ) / sizeof *list; i++) {
        sandbox_refill_stack();
        list[i](1, arguments, environ);
    }
}

void machine_initialize(void *argument) {
    const sandbox *box = argument;
    const sandbox_image *image = box->image;
    for (size_t i = 0; image->has_indirect_fixups && i < image->fixups.count; i++) {
        const fixup *each = &image->fixups.items[i];
        if (each->kind == FIXUP_INDIRECT) {
            store_word(box, each, call_resolver(box->base + each->value));
        }
    }
    machine_init_thread_locals(box, 0);
    protect_constants(box);
    for (size_t i = 0; i < image->module_count; i++) {
        run_constructors(box, &image->modules[image->init_order[i]]);
    }
}

void *sandbox_symbol(const sandbox *box, const char *name) {
    const elf_export *found = image_find_export(box->image, name, NULL);
    if (!found) {
        return NULL;
    }
    int type = ELF64_ST_TYPE(found->symbol->st_info);
    uintptr_t address = box->base + found->symbol->st_value +
                        (type == STT_TLS ? found->owner->tls_offset : found->owner->offset);
    return as_pointer(type == STT_GNU_IFUNC ? call_resolver(address) : address);
}

sandbox_any_function sandbox_function(const sandbox *box, const char *name) {
    return as_function((uintptr_t)sandbox_symbol(box, name));
}

static void restore_image_access(const sandbox *box) {
    for (size_t i = 0; i < box->image->module_count; i++) {
        const module *each = &box->image->modules[i];
        for (size_t j = 0; j < each->segment_count; j++) {
            const Elf64_Phdr *segment = &each->segments[j];
            uintptr_t start = box->base + each->offset + segment->p_vaddr;
            if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W)) {
                mprotect(as_pointer(align_down(start, PAGE_BYTES)),
                         segment->p_memsz + start % PAGE_BYTES, access_of(segment));
            }
        }
    }
    protect_constants(box);
}

static void set_access(const sandbox *box, bool accessible) {
    int access = accessible ? PROT_READ | PROT_WRITE : PROT_NONE;
    mprotect(as_pointer(box->base), box->image->span, access);
    mprotect(as_pointer(box->slot_start + STACK_AT), STACK_BYTES, access);
    mprotect(as_pointer(box->game_heap.start), box->game_heap.end - box->game_heap.start, access);
    if (accessible) {
        restore_image_access(box);
    }
}

// A machine's threads run between its calls too, so its memory stays accessible.
void machine_expose(const sandbox *box, bool exposed) {
    if (box->is_hidden && box->depth == 0 && !box->threads) {
        set_access(box, exposed);
    }
}

void sandbox_set_hidden(sandbox *box, bool hidden) {
    machine_expose(box, true);
    box->is_hidden = hidden;
    machine_expose(box, false);
}
