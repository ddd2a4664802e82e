// A game and its libraries, linked once into a form that is quick to copy.
#ifndef RETICK_SANDBOX_LOADER_IMAGE_H
#define RETICK_SANDBOX_LOADER_IMAGE_H

#include "base/memory.h"
#include "sandbox/loader/module.h"
#include "sandbox/sandbox.h"

#include <stdio.h>

enum {
    MAX_MODULES = 128,
    MAX_WARNINGS = 8
};

// The C library's variables of which each machine has its own. They follow the last module.
typedef struct libc_globals {
    FILE *streams[3];
} libc_globals;

// What is added to a fixup's value to get the word that is stored.
typedef enum fixup_kind {
    FIXUP_ABSOLUTE,
    FIXUP_IMAGE,    // the image's address
    FIXUP_THREAD,   // the image's address less the thread pointer
    FIXUP_INDIRECT, // the image's address; the sum is an IFUNC resolver, which returns the word
} fixup_kind;

typedef struct fixup {
    uint32_t offset;
    fixup_kind kind;
    uint64_t value;
} fixup;

typedef struct elf_export {
    const char *name, *version;
    bool is_default_version;
    const module *owner;
    const Elf64_Sym *symbol;
} elf_export;

// A range of the game's writable variables.
typedef struct global_range {
    module *owner;
    const char *section;
    bool is_thread_local;
    size_t address; // as the module's symbols give it
    size_t offset;  // from the image's start
    size_t size;
} global_range;

// What the host gives a game in place of the system's symbols. Each returns 0 for other names.
typedef struct import_overrides {
    uintptr_t (*find_hook)(const char *name);     // is preferred to the system's symbol
    uintptr_t (*find_fallback)(const char *name); // is used if nothing else defines the symbol
} import_overrides;

struct sandbox_image {
    import_overrides overrides;
    module modules[MAX_MODULES]; // in the order in which symbols are looked up
    size_t module_count;
    size_t init_order[MAX_MODULES]; // each module after those it needs
    size_t libc_globals_offset, alignment;
    size_t span; // plugins lie beyond it, each at its own offset
    // All thread-locals lie in this range. Those of plugins move its end, but never past the span.
    size_t tls_offset, tls_end;
    uint64_t generation; // counts the changes to the list of modules

    ARRAY_OF(elf_export) exports; // sorted by name, then by module
    ARRAY_OF(fixup) fixups;
    bool has_indirect_fixups;

    ARRAY_OF(global_range) globals;
    size_t globals_size;
    size_t largest_frame_bytes;
    uint64_t timeout_ns;
    char *warnings[MAX_WARNINGS];
    size_t warning_count, hazard_count; // the hazards come first
};

// Like sandbox_image_load, with these overrides.
sandbox_image *image_load(const char *path, import_overrides overrides, char **error);
// `version` may be NULL, for the default one.
const elf_export *image_find_export(const sandbox_image *image, const char *name,
                                    const char *version);
// The module that holds this offset from the image's start, or NULL.
const module *image_module_at(const sandbox_image *image, size_t offset);

#endif
