// A module's dynamic symbols, with their versions.
#ifndef RETICK_SANDBOX_LOADER_EXPORTS_H
#define RETICK_SANDBOX_LOADER_EXPORTS_H

#include "sandbox/loader/module.h"

enum {
    MAX_VERSIONS = 256
};

typedef struct symbol_table {
    const Elf64_Sym *symbols;
    size_t count;
    Elf_Data *version_indexes;
    const char *versions[MAX_VERSIONS];
} symbol_table;

symbol_table module_read_symbols(const module *from);
elf_symbol module_describe_symbol(const module *from, const symbol_table *table, size_t index);
// Fills in the module's exports.
void module_index_exports(module *self);
// `version` may be NULL, for the default one.
const Elf64_Sym *module_find_export(const module *in, const char *name, const char *version);
bool module_imports(const module *user, const char *name);

#endif
