// Hashes, saves, restores and compares the variables of a game.
#include "machine.h"
#include "symbols.h"

#include <string.h>
#include <xxhash.h>

static void add_range(sandbox_image *image, global_range range) {
    image->globals =
        sandbox_checked(reallocarray(image->globals, image->global_count + 1, sizeof range));
    image->globals[image->global_count++] = range;
    image->globals_size += range.size;
}

// Leaves out what the loader and coverage counting write to.
static bool holds_variables(const module *in, const Elf64_Shdr *section) {
    static const char *const others[] = {".got", ".dynamic", "__sancov", "__llvm_prf", "asan_"};
    const Elf64_Phdr *relro = module_segment(in, PT_GNU_RELRO);
    if ((section->sh_flags & (SHF_ALLOC | SHF_WRITE | SHF_TLS)) != (SHF_ALLOC | SHF_WRITE) ||
        !module_holds(in, section->sh_addr, section->sh_size, PF_W) ||
        (relro && section->sh_addr - relro->p_vaddr < relro->p_memsz)) {
        return false;
    }
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        if (strncmp(module_section_name(in, section), others[i], strlen(others[i])) == 0) {
            return false;
        }
    }
    return section->sh_size > 0;
}

void image_find_globals(sandbox_image *image) {
    for (module *in = image->modules; in < image->modules + image->module_count; in++) {
        if (in->is_runtime) {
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

size_t sandbox_globals_size(const sandbox *box) {
    return box->image->globals_size;
}

uint64_t sandbox_hash_globals(const sandbox *box) {
    uint64_t hash = 0;
    machine_peek(box, true);
    for (size_t i = 0; i < box->image->global_count; i++) {
        const global_range *range = &box->image->globals[i];
        hash = XXH3_64bits_withSeed(as_pointer(box->base + range->offset), range->size, hash);
    }
    machine_peek(box, false);
    return hash;
}

// Copies to `out` if there is one, and else from `in`.
static void copy_variable(const sandbox *box, const sandbox_variable *variable, char *out,
                          const char *in) {
    size_t start = 0, wanted_end = variable->offset + variable->size;
    machine_peek(box, true);
    for (size_t i = 0; i < box->image->global_count; i++) {
        const global_range *range = &box->image->globals[i];
        size_t from = variable->offset > start ? variable->offset : start;
        size_t to = wanted_end < start + range->size ? wanted_end : start + range->size;
        void *own = as_pointer(box->base + range->offset + from - start);
        if (from < to && out) {
            copy_unchecked(out + (from - variable->offset), own, to - from);
        } else if (from < to) {
            copy_unchecked(own, in + (from - variable->offset), to - from);
        }
        start += range->size;
    }
    machine_peek(box, false);
}

void sandbox_read_variable(const sandbox *box, const sandbox_variable *variable, void *value) {
    copy_variable(box, variable, value, NULL);
}

void sandbox_write_variable(sandbox *box, const sandbox_variable *variable, const void *value) {
    copy_variable(box, variable, NULL, value);
}

void sandbox_save_globals(const sandbox *box, void *snapshot) {
    sandbox_read_variable(box, &(sandbox_variable){.size = box->image->globals_size}, snapshot);
}

void sandbox_restore_variable(sandbox *box, const void *snapshot,
                              const sandbox_variable *variable) {
    sandbox_write_variable(box, variable, (const char *)snapshot + variable->offset);
}

void sandbox_restore_globals(sandbox *box, const void *snapshot) {
    sandbox_restore_variable(box, snapshot, &(sandbox_variable){.size = box->image->globals_size});
}

// The variable that holds byte `at` of a range, with its offset counted from the range's start.
static sandbox_variable variable_at(const global_range *range, size_t at, bool wants_source) {
    sandbox_variable found = {.name = range->section,
                              .module = range->owner->name,
                              .is_thread_local = range->is_thread_local};
    uint64_t start =
        symbols_find_variable(range->owner, range->address + at, range->is_thread_local, &found);
    found.offset = start > range->address ? start - range->address : 0;
    found.first_difference = at - found.offset;
    if (wants_source && found.name != range->section) {
        symbols_find_declaration(range->owner, start, &found);
    }
    if (found.size > range->size - found.offset) {
        found.size = range->size - found.offset;
    }
    return found;
}

size_t sandbox_diff_globals(const sandbox *box, const void *before, const void *after,
                            sandbox_variable *changed, size_t capacity) {
    const uint8_t *old = before, *new = after;
    size_t count = 0, start = 0;
    for (size_t i = 0; i < box->image->global_count; i++) {
        const global_range *range = &box->image->globals[i];
        for (size_t at = 0; at < range->size;) {
            if (old[start + at] == new[start + at]) {
                at++;
                continue;
            }
            sandbox_variable found = variable_at(range, at, count < capacity);
            at = found.offset + found.size;
            found.offset += start;
            if (count < capacity) {
                changed[count] = found;
            }
            count++;
        }
        start += range->size;
    }
    return count;
}
