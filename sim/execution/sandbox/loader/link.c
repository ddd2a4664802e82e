// Turns the relocations of a module into the words that each machine stores in its copy.
#include "base/digest.h"
#include "sandbox/loader/bind.h"
#include "sandbox/loader/exports.h"
#include "sandbox/loader/steps.h"
#include "sandbox/memory/switch.h"

#include <gelf.h>
#include <string.h>

typedef struct target {
    fixup_kind kind;
    uint64_t value;
} target;

typedef struct linker {
    const sandbox_image *image;
    const module *in;
    scope scope;
    symbol_table table;
    char **error;
} linker;

static void add_provider(linkage *links, binding found) {
    provider *known = NULL;
    for (size_t i = 0; i < links->providers.count && !known; i++) {
        known = links->providers.items[i].offset == found.owner->offset ? &links->providers.items[i]
                                                                        : NULL;
    }
    known = known ? known : ARRAY_PUSH(&links->providers);
    known->offset = found.owner->offset;
    known->has_unique_symbol |= found.is_unique;
}

static target resolve(const linker *self, const elf_symbol *wanted) {
    const Elf64_Sym *symbol = wanted->symbol;
    bool is_own =
        symbol->st_shndx != SHN_UNDEF && (ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ||
                                          ELF64_ST_VISIBILITY(symbol->st_other) != STV_DEFAULT);
    binding found = is_own ? bind_symbol(self->in, symbol)
                           : bind_name(self->image, &self->scope, wanted->name, wanted->version);
    if (found.owner) {
        add_provider(self->in->links, found);
    }
    return (target){found.kind, found.value};
}

// An ECS game calls the runtime all the time, so its uninitialized variables would hold what the
// runtime left on the stack, which is much the same on all machines.
static bool needs_refill_after(const char *name) {
    static const char *const variadic[] = {"rtk_draw_text", "rtk_require", "rtk_text_format",
                                           "rtk_dyn_format_"};
    for (size_t i = 0; i < sizeof variadic / sizeof *variadic; i++) {
        if (strcmp(name, variadic[i]) == 0) {
            return false;
        }
    }
    return strncmp(name, "rtk_", 4) == 0;
}

static bool add_fixup(const linker *self, uint64_t address, target to) {
    const module *in = self->in;
    if (!module_holds(in, address, sizeof(uint64_t), PF_W)) {
        return set_error(self->error, "%s has relocations in its code; compile it with -fPIC",
                         in->path);
    }
    *ARRAY_PUSH(&in->links->fixups) = (fixup){(uint32_t)address, to.kind, to.value};
    in->links->has_indirect_fixups |= to.kind == FIXUP_INDIRECT;
    return true;
}

// The addend is the word that the file has at the address.
static bool relocate_in_place(const linker *self, uint64_t address) {
    uint64_t addend = 0;
    const uint8_t *stored = module_bytes_at(self->in, address, sizeof addend);
    if (stored) {
        memcpy(&addend, stored, sizeof addend);
    }
    return add_fixup(self, address, (target){FIXUP_IMAGE, self->in->offset + addend});
}

// As with lazy binding, the slot leads back into the PLT. That passes the second word of the global
// offset table, and the slot's number, to the function in the third.
static bool leave_undefined(const linker *self, uint64_t address) {
    uint64_t table = module_dynamic(self->in, DT_PLTGOT);
    uintptr_t hook = self->image->overrides.find_hook(UNDEFINED_FUNCTION_HOOK);
    return relocate_in_place(self, address) &&
           add_fixup(self, table + 8, (target){FIXUP_ABSOLUTE, self->in->offset}) &&
           add_fixup(self, table + 16, (target){FIXUP_ABSOLUTE, hook});
}

static target from_thread_pointer(target variable) {
    if (variable.kind == FIXUP_IMAGE) {
        return (target){FIXUP_THREAD, variable.value};
    }
    return (target){FIXUP_ABSOLUTE, variable.value - (uintptr_t)__builtin_thread_pointer()};
}

// In place of a module's number, __tls_get_addr is given the variable's address, or for a
// module's own variables that of their block.
static bool relocate_to(const linker *self, Elf64_Rela entry, target to) {
    const module *in = self->in;
    uint64_t addend = (uint64_t)entry.r_addend, at = entry.r_offset;
    target displaced = {to.kind, to.value + addend};
    switch (ELF64_R_TYPE(entry.r_info)) {
    case R_X86_64_NONE: return true;
    case R_X86_64_64: return add_fixup(self, at, displaced);
    case R_X86_64_GLOB_DAT:
    case R_X86_64_JUMP_SLOT:
    case R_X86_64_DTPMOD64: return add_fixup(self, at, to);
    case R_X86_64_RELATIVE: return add_fixup(self, at, (target){FIXUP_IMAGE, in->offset + addend});
    case R_X86_64_IRELATIVE:
        return add_fixup(self, at, (target){FIXUP_INDIRECT, in->offset + addend});
    case R_X86_64_DTPOFF64: return add_fixup(self, at, (target){FIXUP_ABSOLUTE, addend});
    case R_X86_64_TPOFF64: return add_fixup(self, at, from_thread_pointer(displaced));
    case R_X86_64_TLSDESC:
        return add_fixup(self, at, (target){FIXUP_ABSOLUTE, (uintptr_t)switch_tls_descriptor}) &&
               add_fixup(self, at + 8, displaced);
    default:
        return set_error(self->error, "%s has a relocation of type %u; compile it with -fPIC",
                         in->path, (unsigned)ELF64_R_TYPE(entry.r_info));
    }
}

static bool relocate(const linker *self, Elf64_Rela entry) {
    size_t index = ELF64_R_SYM(entry.r_info);
    if (index >= self->table.count) {
        return set_error(self->error, "%s is damaged: a relocation has no symbol", self->in->path);
    }
    if (index == 0) {
        return relocate_to(self, entry, (target){FIXUP_IMAGE, self->in->tls_offset});
    }
    elf_symbol wanted = module_describe_symbol(self->in, &self->table, index);
    target to = resolve(self, &wanted);
    bool is_call = ELF64_R_TYPE(entry.r_info) == R_X86_64_JUMP_SLOT;
    if (to.kind == FIXUP_ABSOLUTE && !to.value && wanted.symbol->st_shndx == SHN_UNDEF &&
        ELF64_ST_BIND(wanted.symbol->st_info) != STB_WEAK) {
        *ARRAY_PUSH(&self->in->links->missing) =
            (missing_symbol){wanted.name, wanted.version, is_call};
        return !is_call || leave_undefined(self, entry.r_offset);
    }
    if (is_call && to.kind == FIXUP_ABSOLUTE && to.value && needs_refill_after(wanted.name)) {
        to.value = switch_wrap_with_refill(to.value);
    }
    return relocate_to(self, entry, to);
}

// An even word is an address. An odd one is a bitmap of the 63 words that follow the last.
static bool relocate_packed(const linker *self, const Elf_Data *data) {
    uint64_t next = 0, word;
    for (size_t at = 0; at + sizeof word <= data->d_size; at += sizeof word) {
        memcpy(&word, (const char *)data->d_buf + at, sizeof word);
        bool is_bitmap = word & 1;
        uint64_t address = is_bitmap ? next : word;
        next = address + (is_bitmap ? 63 : 1) * sizeof word;
        for (uint64_t bits = is_bitmap ? word >> 1 : 1; bits; bits >>= 1, address += sizeof word) {
            if ((bits & 1) && !relocate_in_place(self, address)) {
                return false;
            }
        }
    }
    return true;
}

static bool relocate_all(const linker *self) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(self->in->elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (!header || !(header->sh_flags & SHF_ALLOC) ||
            (header->sh_type != SHT_RELA && header->sh_type != SHT_RELR)) {
            continue;
        }
        Elf_Data *data = elf_getdata(section, NULL);
        if (!data) {
            return set_error(self->error, "%s is damaged: %s", self->in->path, elf_errmsg(-1));
        }
        if (header->sh_type == SHT_RELR && !relocate_packed(self, data)) {
            return false;
        }
        GElf_Rela entry;
        for (int i = 0; header->sh_type == SHT_RELA && gelf_getrela(data, i, &entry); i++) {
            if (!relocate(self, entry)) {
                return false;
            }
        }
    }
    return true;
}

// Machines mostly open the same plugins in the same order, so the last result can be used again.
static uint64_t digest_scope(const linker *self) {
    uint64_t digest = digest_number(self->in->offset, self->scope.system_at);
    for (size_t i = 0; i < self->image->module_count; i++) {
        const module *each = &self->image->modules[i];
        digest = digest_number(digest_number(digest, each->offset), each->tls_offset);
        digest = digest_number(digest, each->links->file_number);
    }
    for (size_t i = 0; i < self->scope.count; i++) {
        digest = digest_number(digest, self->scope.modules[i]->offset);
    }
    return digest | 1;
}

bool image_link(const sandbox_image *image, const module *in, char **error) {
    linker self = {.image = image, .in = in, .scope = scope_of_module(image, in), .error = error};
    linkage *links = in->links;
    uint64_t digest = digest_scope(&self);
    if (links->scope_digest == digest) {
        return true;
    }
    links->fixups.count = links->providers.count = links->missing.count = 0;
    links->has_indirect_fixups = false;
    self.table = module_read_symbols(in);
    links->scope_digest = relocate_all(&self) ? digest : 0;
    return links->scope_digest != 0;
}
