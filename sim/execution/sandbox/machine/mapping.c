// Maps, relocates, initializes and protects one copy of an image.
#include "sandbox/machine/mapping.h"

#include "sandbox/loader/bind.h"
#include "sandbox/machine/thread_table.h"
#include "sandbox/memory/fill.h"
#include "sandbox/memory/switch.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int access_of(const Elf64_Phdr *segment) {
    return (segment->p_flags & PF_R ? PROT_READ : 0) | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
           (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

// The module's range is already mapped as zeros, which serve as .bss.
static bool map_segments(const sandbox *box, const module *from) {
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

static sandbox_any_function as_function(uintptr_t address) {
    return (sandbox_any_function)address; // NOLINT(performance-no-int-to-ptr): it is loaded code
}

sandbox_any_function machine_function_at(const sandbox *box, size_t offset) {
    return as_function(box->base + offset);
}

uintptr_t machine_address_of(const sandbox *box, fixup_kind kind, uint64_t value) {
    switch (kind) {
    case FIXUP_IMAGE: return box->base + value;
    case FIXUP_THREAD:
        return box->base + value + switch_tls_shift - (uintptr_t)__builtin_thread_pointer();
    case FIXUP_INDIRECT: return ((uintptr_t(*)(void))machine_function_at(box, value))();
    default: return value;
    }
}

static void apply_fixup(const sandbox *box, const module *in, const fixup *applied) {
    uintptr_t word = machine_address_of(box, applied->kind, applied->value);
    memcpy(as_pointer(box->base + in->offset + applied->address), &word, sizeof word);
}

static void apply_fixups(const sandbox *box, const module *in, bool are_indirect) {
    const linkage *links = in->links;
    for (size_t i = 0; i < links->fixups.count; i++) {
        if ((links->fixups.items[i].kind == FIXUP_INDIRECT) == are_indirect) {
            apply_fixup(box, in, &links->fixups.items[i]);
        }
    }
}

// The slot of an undefined function has the value that the file gives it, moved with the module.
void machine_bind_undefined(const sandbox *box, const module *in) {
    uint64_t first = module_dynamic(in, DT_PLTGOT) + 3 * sizeof(uint64_t);
    size_t size = module_dynamic(in, DT_PLTRELSZ) / sizeof(Elf64_Rela) * sizeof(uint64_t);
    const uint8_t *stored = module_bytes_at(in, first, size);
    for (size_t i = 0; stored && i < in->links->fixups.count; i++) {
        const fixup *each = &in->links->fixups.items[i];
        size_t within = each->address - first;
        uint64_t unbound, present;
        if (within < size) {
            memcpy(&unbound, stored + within, sizeof unbound);
            memcpy(&present, as_pointer(box->base + in->offset + each->address), sizeof present);
            if (present == box->base + in->offset + unbound) {
                apply_fixup(box, in, each);
            }
        }
    }
}

bool machine_map_module(const sandbox *box, const module *from) {
    bool mapped = map_segments(box, from);
    if (mapped) {
        apply_fixups(box, from, false);
    }
    return mapped;
}

bool machine_map_image(const sandbox *box) {
    bool mapped = fill_map(box->base, box->image->span, 0);
    for (size_t i = 0; mapped && i < box->image->module_count; i++) {
        mapped = machine_map_module(box, &box->image->modules[i]);
    }
    if (mapped) {
        libc_globals *globals = as_pointer(box->base + box->image->libc_globals_offset);
        globals->stack_end = as_pointer(box->stack_top);
    }
    return mapped;
}

struct link_map machine_describe_module(const sandbox *box, const module *described) {
    const Elf64_Phdr *dynamic = module_segment(described, PT_DYNAMIC);
    uintptr_t start = box->base + described->offset;
    return (struct link_map){.l_addr = start,
                             .l_name = described->path,
                             .l_ld = dynamic ? as_pointer(start + dynamic->p_vaddr) : NULL};
}

// A plugin's thread-locals may lie where those of an earlier one did.
static void init_module_thread_locals(const sandbox *box, const module *of, uintptr_t shift) {
    const Elf64_Phdr *tls = module_segment(of, PT_TLS);
    if (!tls) {
        return;
    }
    char *copy = as_pointer(box->base + of->tls_offset + shift);
    memcpy(copy, as_pointer(box->base + of->offset + tls->p_vaddr), tls->p_filesz);
    if (of->plugin.file) {
        memset(copy + tls->p_filesz, 0, tls->p_memsz - tls->p_filesz);
    }
}

void machine_init_thread_locals(const sandbox *box, uintptr_t shift) {
    for (size_t i = 0; i < box->image->module_count; i++) {
        init_module_thread_locals(box, &box->image->modules[i], shift);
    }
}

static void protect_constants(const sandbox *box, const module *of) {
    const Elf64_Phdr *relro = module_segment(of, PT_GNU_RELRO);
    if (relro) {
        uintptr_t start = box->base + of->offset + relro->p_vaddr;
        uintptr_t first = align_down(start, PAGE_BYTES);
        mprotect(as_pointer(first), align_down(start + relro->p_memsz, PAGE_BYTES) - first,
                 PROT_READ);
    }
}

void machine_finish_module(const sandbox *box, const module *mapped) {
    if (mapped->links->has_indirect_fixups) {
        apply_fixups(box, mapped, true);
    }
    for (uint32_t i = 0; i < box->threads->count; i++) {
        init_module_thread_locals(box, mapped, box->threads->all[i].tls_shift);
    }
    protect_constants(box, mapped);
}

// These read all they need first, since a plugin may move in the list of modules while they run.
void machine_run_constructors(const sandbox *box, const module *of) {
    typedef void constructor(int, char **, char **);
    static char name[] = "game";
    static char *arguments[] = {name, NULL};
    uintptr_t start = box->base + of->offset;
    constructor **list = as_pointer(start + module_dynamic(of, DT_INIT_ARRAY));
    size_t count = module_dynamic(of, DT_INIT_ARRAYSZ) / sizeof *list;
    if (module_dynamic(of, DT_INIT)) {
        ((constructor *)as_function(start + module_dynamic(of, DT_INIT)))(1, arguments, environ);
    }
    for (size_t i = 0; i < count; i++) {
        sandbox_refill_stack();
        list[i](1, arguments, environ);
    }
}

void machine_run_destructors(const sandbox *box, const module *of) {
    uintptr_t start = box->base + of->offset, last = module_dynamic(of, DT_FINI);
    sandbox_any_function *list = as_pointer(start + module_dynamic(of, DT_FINI_ARRAY));
    for (size_t i = module_dynamic(of, DT_FINI_ARRAYSZ) / sizeof *list; i-- > 0;) {
        list[i]();
    }
    if (last) {
        as_function(start + last)();
    }
}

void machine_initialize(void *argument) {
    const sandbox *box = argument;
    const sandbox_image *image = box->image;
    for (size_t i = 0; i < image->linked_count; i++) {
        machine_finish_module(box, &image->modules[image->init_order[i]]);
    }
    for (size_t i = 0; i < image->linked_count; i++) {
        machine_run_constructors(box, &image->modules[image->init_order[i]]);
    }
}

void *sandbox_symbol(const sandbox *box, const char *name) {
    scope all = scope_of_game(box->image);
    binding found = bind_export(box->image, &all, name);
    return as_pointer(machine_address_of(box, found.kind, found.value));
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
        protect_constants(box, each);
    }
}

static void set_access(const sandbox *box, bool accessible) {
    int access = accessible ? PROT_READ | PROT_WRITE : PROT_NONE;
    mprotect(as_pointer(box->base), box->image->span, access);
    for (size_t i = box->image->linked_count; i < box->image->module_count; i++) {
        const module *plugin = &box->image->modules[i];
        mprotect(as_pointer(box->base + plugin->offset), plugin->span, access);
    }
    mprotect(as_pointer(box->slot_start + STACK_AT), STACK_BYTES, access);
    mprotect(as_pointer(box->game_heap.start), box->game_heap.end - box->game_heap.start, access);
    if (accessible) {
        restore_image_access(box);
    }
}

// Switching threads needs some pages of the image to stay writable, so such a machine isn't hidden.
void machine_expose(const sandbox *box, bool exposed) {
    if (box->is_hidden && box->depth == 0 && !box->has_threads) {
        set_access(box, exposed);
    }
}

void sandbox_set_hidden(sandbox *box, bool hidden) {
    machine_expose(box, true);
    box->is_hidden = hidden;
    machine_expose(box, false);
}
