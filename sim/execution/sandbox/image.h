// A game and its libraries, linked once into a form that is quick to copy.
#ifndef RETICK_SANDBOX_IMAGE_H
#define RETICK_SANDBOX_IMAGE_H

#include "module.h"
#include "sandbox.h"

#include <stdio.h>

enum {
    MAX_MODULES = 128,
    MAX_WARNINGS = 8
};

// The C library's variables of which each machine has its own. It follows the last module.
typedef struct annex {
    FILE *streams[3];
} annex;

// What is added to a fixup's value to get the word that is stored.
typedef enum fixup_kind {
    FIXUP_ABSOLUTE,
    FIXUP_IMAGE,    // the image's address
    FIXUP_THREAD,   // the image's address less the thread pointer
    FIXUP_INDIRECT, // the image's address, which gives a function that is called for the word
} fixup_kind;

typedef struct fixup {
    uint32_t offset;
    fixup_kind kind;
    uint64_t value;
} fixup;

typedef struct export {
    const char *name, *version;
    bool is_default_version;
    const module *owner;
    const Elf64_Sym *symbol;
}
export;

// A stretch of the game's writable variables.
typedef struct global_range {
    module *owner;
    const char *section;
    bool is_thread_local;
    size_t address; // as the module's symbols give it
    size_t offset;  // from the image's start
    size_t size;
} global_range;

struct sandbox_image {
    module modules[MAX_MODULES]; // in the order in which symbols are looked up
    size_t module_count;
    size_t start_order[MAX_MODULES]; // each module after those it needs
    size_t annex_offset, tls_offset, span, alignment;

    export *exports; // by name, then module
    size_t export_count;
    fixup *fixups;
    size_t fixup_count, fixup_capacity;
    bool has_indirect_fixups;

    global_range *globals;
    size_t global_count, globals_size;
    size_t largest_frame_bytes;
    uint64_t timeout_ns;
    char *warnings[MAX_WARNINGS];
    size_t warning_count, hazard_count; // the hazards come first
};

// Resolves every relocation into a fixup.
bool image_link(sandbox_image *image, char **error);
// `version` may be NULL, for the default one.
const export *image_find_export(const sandbox_image *image, const char *name, const char *version);
// Looks through the game's imports and code for what to warn of, and for its largest frame.
void image_inspect(sandbox_image *image);
void image_find_globals(sandbox_image *image);
// The module that holds this offset from the image's start, or NULL.
module *image_module_at(sandbox_image *image, size_t offset);

#endif
