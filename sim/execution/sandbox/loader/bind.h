// Finds what a name stands for, in the order in which the system's loader would look.
#ifndef RETICK_SANDBOX_LOADER_BIND_H
#define RETICK_SANDBOX_LOADER_BIND_H

#include "sandbox/loader/image.h"

typedef struct scope {
    const module *modules[MAX_MODULES];
    size_t count;
    size_t system_at;   // how many of them come before the C library
    bool omits_host;    // the host program's other symbols aren't in it
    const module *user; // that looks the name up, or NULL
} scope;

typedef struct binding {
    fixup_kind kind;
    uint64_t value;      // with FIXUP_ABSOLUTE, 0 if nothing defines the name
    const module *owner; // NULL unless a module defines it
    bool is_thread_local, is_unique;
} binding;

// The game, its libraries and the plugins that were opened with RTLD_GLOBAL.
scope scope_of_game(const sandbox_image *image);
// For a module's relocations, and for its use of RTLD_DEFAULT.
scope scope_of_module(const sandbox_image *image, const module *user);
// For its use of RTLD_NEXT.
scope scope_after_module(const sandbox_image *image, const module *user);
// A module and all that it needs, for dlsym with its handle.
scope scope_of_handle(const sandbox_image *image, const module *root);

// `version` may be NULL, for the default one.
binding bind_name(const sandbox_image *image, const scope *where, const char *name,
                  const char *version);
// The same without hooks and the host's symbols.
binding bind_export(const sandbox_image *image, const scope *where, const char *name);
binding bind_symbol(const module *owner, const Elf64_Sym *symbol);
// Whether it is malloc, operator new or one of their standard relatives.
bool is_allocation_function(const char *name);

#endif
