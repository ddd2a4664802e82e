// Reads a module's dynamic symbols, and finds one by its name and version.
#include "sandbox/loader/exports.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>

enum {
    VERSION_HIDDEN = 0x8000
};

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

symbol_table module_read_symbols(const module *from) {
    Elf_Data *data = module_section(from, SHT_DYNSYM, NULL);
    symbol_table table = {.symbols = data->d_buf,
                          .count = data->d_size / sizeof(Elf64_Sym),
                          .version_indexes = module_section(from, SHT_GNU_versym, NULL)};
    read_defined_versions(from, &table);
    read_needed_versions(from, &table);
    return table;
}

elf_symbol module_describe_symbol(const module *from, const symbol_table *table, size_t index) {
    GElf_Versym version = VER_NDX_GLOBAL;
    gelf_getversym(table->version_indexes, (int)index, &version);
    size_t number = version % VERSION_HIDDEN;
    return (elf_symbol){.name = module_string(from, table->symbols[index].st_name),
                        .version = number < MAX_VERSIONS ? table->versions[number] : NULL,
                        .is_default_version = !(version & VERSION_HIDDEN),
                        .symbol = &table->symbols[index]};
}

static int by_name(const void *first, const void *second) {
    const elf_symbol *a = first, *b = second;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->symbol > b->symbol) - (a->symbol < b->symbol);
}

void module_index_exports(module *self) {
    symbol_table table = module_read_symbols(self);
    for (size_t index = 1; index < table.count; index++) {
        const Elf64_Sym *symbol = &table.symbols[index];
        if (symbol->st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL) {
            *ARRAY_PUSH(&self->exports) = module_describe_symbol(self, &table, index);
        }
    }
    if (self->exports.count > 0) {
        qsort(self->exports.items, self->exports.count, sizeof(elf_symbol), by_name);
    }
}

const Elf64_Sym *module_find_export(const module *in, const char *name, const char *version) {
    size_t low = 0, high = in->exports.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (strcmp(in->exports.items[middle].name, name) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    for (; low < in->exports.count && strcmp(in->exports.items[low].name, name) == 0; low++) {
        const elf_symbol *found = &in->exports.items[low];
        if (version && found->version ? strcmp(version, found->version) == 0
                                      : found->is_default_version) {
            return found->symbol;
        }
    }
    return NULL;
}

bool module_imports(const module *user, const char *name) {
    const Elf_Data *data = module_section(user, SHT_DYNSYM, NULL);
    const Elf64_Sym *symbols = data->d_buf;
    for (size_t i = 1; i < data->d_size / sizeof *symbols; i++) {
        if (symbols[i].st_shndx == SHN_UNDEF &&
            strcmp(module_string(user, symbols[i].st_name), name) == 0) {
            return true;
        }
    }
    return false;
}
