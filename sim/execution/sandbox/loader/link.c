// Binds each import of an image to the game's own libraries, to a hook or to the host program.
#include "sandbox/loader/missing.h"
#include "sandbox/loader/steps.h"
#include "sandbox/memory/switch.h"

#include <dlfcn.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_VERSIONS = 256,
    VERSION_HIDDEN = 0x8000
};

typedef struct symbol_table {
    const Elf64_Sym *symbols;
    size_t count;
    Elf_Data *version_indexes;
    const char *versions[MAX_VERSIONS];
} symbol_table;

typedef struct target {
    fixup_kind kind;
    uint64_t value;
} target;

typedef struct linker {
    sandbox_image *image;
    ARRAY_OF(missing_symbol) missing;
    char **error;
} linker;

static void read_defined_versions(const module *from, symbol_table *table) {
    Elf_Data *data = module_section(from, SHT_GNU_verdef, NULL);
    GElf_Verdef entry;
    GElf_Verdaux name;
    for (uint32_t at = 0; gelf_getverdef(data, (int)at, &entry); at += entry.vd_next) {
        if (entry.vd_ndx > VER_NDX_GLOBAL && entry.vd_ndx < MAX_VERSIONS &&
            gelf_getverdaux(data, (int)(at + entry.vd_aux), &name)) {
            table->versions[entry.vd_ndx] = module_string(from, name.vda_name);
        }
        if (entry.vd_next == 0 || entry.vd_next > data->d_size) {
            break;
        }
    }
}

static void read_needed_versions(const module *from, symbol_table *table) {
    Elf_Data *data = module_section(from, SHT_GNU_verneed, NULL);
    GElf_Verneed entry;
    GElf_Vernaux name;
    for (uint32_t at = 0; gelf_getverneed(data, (int)at, &entry); at += entry.vn_next) {
        uint32_t name_at = at + entry.vn_aux;
        for (size_t i = 0; i < entry.vn_cnt && gelf_getvernaux(data, (int)name_at, &name); i++) {
            if (name.vna_other < MAX_VERSIONS) {
                table->versions[name.vna_other] = module_string(from, name.vna_name);
            }
            name_at += name.vna_next;
        }
        if (entry.vn_next == 0 || entry.vn_next > data->d_size) {
            break;
        }
    }
}

static symbol_table read_symbols(const module *from) {
    Elf_Data *data = module_section(from, SHT_DYNSYM, NULL);
    symbol_table table = {.symbols = data->d_buf,
                          .count = data->d_size / sizeof(Elf64_Sym),
                          .version_indexes = module_section(from, SHT_GNU_versym, NULL)};
    read_defined_versions(from, &table);
    read_needed_versions(from, &table);
    return table;
}

static elf_export describe_symbol(const module *from, const symbol_table *table, size_t index) {
    GElf_Versym version = VER_NDX_GLOBAL;
    gelf_getversym(table->version_indexes, (int)index, &version);
    size_t number = version % VERSION_HIDDEN;
    return (elf_export){.name = module_string(from, table->symbols[index].st_name),
                        .version = number < MAX_VERSIONS ? table->versions[number] : NULL,
                        .is_default_version = !(version & VERSION_HIDDEN),
                        .owner = from,
                        .symbol = &table->symbols[index]};
}

static int compare_exports(const void *first, const void *second) {
    const elf_export *a = first, *b = second;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->owner > b->owner) - (a->owner < b->owner);
}

// Unique symbols, such as the statics of inline functions, are unique only within one machine.
static void index_exports(sandbox_image *image) {
    for (size_t i = 0; i < image->module_count; i++) {
        symbol_table table = read_symbols(&image->modules[i]);
        for (size_t index = 1; index < table.count; index++) {
            const Elf64_Sym *symbol = &table.symbols[index];
            if (symbol->st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL) {
                *ARRAY_PUSH(&image->exports) = describe_symbol(&image->modules[i], &table, index);
            }
        }
    }
    if (image->exports.count > 0) {
        qsort(image->exports.items, image->exports.count, sizeof(elf_export), compare_exports);
    }
}

// A sanitizer's interceptors have no version, so the version only chooses within one library.
static void *find_in_host(const char *name, const char *version) {
    void *plain = dlsym(RTLD_DEFAULT, name);
    void *exact = version && *version ? dlvsym(RTLD_DEFAULT, name, version) : NULL;
    Dl_info plain_home, exact_home;
    if (!exact || (dladdr(plain, &plain_home) && dladdr(exact, &exact_home) &&
                   plain_home.dli_fbase != exact_home.dli_fbase)) {
        return plain;
    }
    return exact;
}

static target target_of(const elf_export *found) {
    const Elf64_Sym *symbol = found->symbol;
    int type = ELF64_ST_TYPE(symbol->st_info);
    if (symbol->st_shndx == SHN_ABS) {
        return (target){FIXUP_ABSOLUTE, symbol->st_value};
    }
    size_t start = type == STT_TLS ? found->owner->tls_offset : found->owner->offset;
    return (target){type == STT_GNU_IFUNC ? FIXUP_INDIRECT : FIXUP_IMAGE, start + symbol->st_value};
}

static bool find_stream(const sandbox_image *image, const char *name, target *found) {
    static const char *const streams[] = {"stdin", "stdout", "stderr"};
    for (size_t i = 0; i < 3; i++) {
        if (strcmp(name, streams[i]) == 0) {
            *found = (target){FIXUP_IMAGE, image->libc_globals_offset + i * sizeof(FILE *)};
            return true;
        }
    }
    return false;
}

static target resolve(linker *self, const elf_export *wanted) {
    const Elf64_Sym *symbol = wanted->symbol;
    if (symbol->st_shndx != SHN_UNDEF && (ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ||
                                          ELF64_ST_VISIBILITY(symbol->st_other) != STV_DEFAULT)) {
        return target_of(wanted);
    }
    uintptr_t address = self->image->overrides.find_hook(wanted->name);
    const elf_export *own = image_find_export(self->image, wanted->name, wanted->version);
    bool replaces_runtime = address && strncmp(wanted->name, "_Z", 2) == 0;
    if (own && !replaces_runtime) {
        return target_of(own);
    }
    target stream;
    if (find_stream(self->image, wanted->name, &stream)) {
        return stream;
    }
    address = address ? address : (uintptr_t)find_in_host(wanted->name, wanted->version);
    address = address ? address : self->image->overrides.find_fallback(wanted->name);
    if (!address && ELF64_ST_BIND(symbol->st_info) != STB_WEAK) {
        *ARRAY_PUSH(&self->missing) = (missing_symbol){wanted->name, wanted->version};
    }
    return (target){FIXUP_ABSOLUTE, address};
}

// An ECS game calls the runtime all the time, so its uninitialized variables would hold what the
// runtime left on the stack, which is much the same on all machines.
static bool needs_refill_after(const char *name) {
    static const char *const variadic[] = {"rtk_draw_text", "rtk_require", "rtk_text_format"};
    for (size_t i = 0; i < sizeof variadic / sizeof *variadic; i++) {
        if (strcmp(name, variadic[i]) == 0) {
            return false;
        }
    }
    return strncmp(name, "rtk_", 4) == 0;
}

static bool add_fixup(linker *self, const module *in, uint64_t address, target to) {
    if (!module_holds(in, address, sizeof(uint64_t), PF_W)) {
        return set_error(self->error, "%s has relocations in its code; compile it with -fPIC",
                         in->path);
    }
    sandbox_image *image = self->image;
    *ARRAY_PUSH(&image->fixups) = (fixup){(uint32_t)(in->offset + address), to.kind, to.value};
    image->has_indirect_fixups |= to.kind == FIXUP_INDIRECT;
    return true;
}

static target from_thread_pointer(target variable) {
    if (variable.kind == FIXUP_IMAGE) {
        return (target){FIXUP_THREAD, variable.value};
    }
    return (target){FIXUP_ABSOLUTE, variable.value - (uintptr_t)__builtin_thread_pointer()};
}

// In place of a module's number, __tls_get_addr is given the variable's address, or for a
// module's own variables that of their block.
static bool relocate(linker *self, const module *in, const symbol_table *table, Elf64_Rela entry) {
    size_t index = ELF64_R_SYM(entry.r_info);
    uint64_t addend = (uint64_t)entry.r_addend, at = entry.r_offset;
    if (index >= table->count) {
        return set_error(self->error, "%s is damaged: a relocation has no symbol", in->path);
    }
    target to = {FIXUP_IMAGE, in->tls_offset};
    if (index != 0) {
        elf_export wanted = describe_symbol(in, table, index);
        to = resolve(self, &wanted);
        if (ELF64_R_TYPE(entry.r_info) == R_X86_64_JUMP_SLOT && to.kind == FIXUP_ABSOLUTE &&
            to.value && needs_refill_after(wanted.name)) {
            to.value = switch_wrap_with_refill(to.value);
        }
    }
    target displaced = {to.kind, to.value + addend};
    switch (ELF64_R_TYPE(entry.r_info)) {
    case R_X86_64_NONE: return true;
    case R_X86_64_64: return add_fixup(self, in, at, displaced);
    case R_X86_64_GLOB_DAT:
    case R_X86_64_JUMP_SLOT:
    case R_X86_64_DTPMOD64: return add_fixup(self, in, at, to);
    case R_X86_64_RELATIVE:
        return add_fixup(self, in, at, (target){FIXUP_IMAGE, in->offset + addend});
    case R_X86_64_IRELATIVE:
        return add_fixup(self, in, at, (target){FIXUP_INDIRECT, in->offset + addend});
    case R_X86_64_DTPOFF64: return add_fixup(self, in, at, (target){FIXUP_ABSOLUTE, addend});
    case R_X86_64_TPOFF64: return add_fixup(self, in, at, from_thread_pointer(displaced));
    case R_X86_64_TLSDESC:
        return add_fixup(self, in, at,
                         (target){FIXUP_ABSOLUTE, (uintptr_t)switch_tls_descriptor}) &&
               add_fixup(self, in, at + 8, displaced);
    default:
        return set_error(self->error, "%s has a relocation of type %u; compile it with -fPIC",
                         in->path, (unsigned)ELF64_R_TYPE(entry.r_info));
    }
}

// A packed relocation's addend is the word that the file has at its address.
static bool relocate_in_place(linker *self, const module *in, uint64_t address) {
    uint64_t addend = 0;
    for (size_t i = 0; i < in->segment_count; i++) {
        const Elf64_Phdr *segment = &in->segments[i];
        uint64_t within = address - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_filesz >= 8 &&
            within <= segment->p_filesz - 8) {
            memcpy(&addend, in->bytes + segment->p_offset + within, sizeof addend);
        }
    }
    return add_fixup(self, in, address, (target){FIXUP_IMAGE, in->offset + addend});
}

// An even word is an address. An odd one is a bitmap of the 63 words that follow the last.
static bool relocate_packed(linker *self, const module *in, const Elf_Data *data) {
    uint64_t next = 0, word;
    for (size_t at = 0; at + sizeof word <= data->d_size; at += sizeof word) {
        memcpy(&word, (const char *)data->d_buf + at, sizeof word);
        bool is_bitmap = word & 1;
        uint64_t address = is_bitmap ? next : word;
        next = address + (is_bitmap ? 63 : 1) * sizeof word;
        for (uint64_t bits = is_bitmap ? word >> 1 : 1; bits; bits >>= 1, address += sizeof word) {
            if ((bits & 1) && !relocate_in_place(self, in, address)) {
                return false;
            }
        }
    }
    return true;
}

static bool link_module(linker *self, const module *in) {
    symbol_table table = read_symbols(in);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(in->elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (!header || !(header->sh_flags & SHF_ALLOC) ||
            (header->sh_type != SHT_RELA && header->sh_type != SHT_RELR)) {
            continue;
        }
        Elf_Data *data = elf_getdata(section, NULL);
        if (!data) {
            return set_error(self->error, "%s is damaged: %s", in->path, elf_errmsg(-1));
        }
        if (header->sh_type == SHT_RELR && !relocate_packed(self, in, data)) {
            return false;
        }
        GElf_Rela entry;
        for (int i = 0; header->sh_type == SHT_RELA && gelf_getrela(data, i, &entry); i++) {
            if (!relocate(self, in, &table, entry)) {
                return false;
            }
        }
    }
    return true;
}

bool image_link(sandbox_image *image, char **error) {
    index_exports(image);
    linker self = {.image = image, .error = error};
    bool linked = true;
    for (size_t i = 0; linked && i < image->module_count; i++) {
        linked = link_module(&self, &image->modules[image->init_order[i]]);
    }
    if (linked && self.missing.count > 0) {
        *error = missing_explain(image->modules[0].path, self.missing.items, self.missing.count);
        linked = false;
    }
    free(self.missing.items);
    return linked;
}
