// The result of linking one module: the words to store in each copy of it.
#ifndef RETICK_SANDBOX_LOADER_LINKAGE_H
#define RETICK_SANDBOX_LOADER_LINKAGE_H

#include "base/memory.h"
#include "sandbox/loader/missing.h"

#include <stdint.h>

// What is added to a fixup's value to get the word that is stored.
typedef enum fixup_kind {
    FIXUP_ABSOLUTE,
    FIXUP_IMAGE,    // the image's address
    FIXUP_THREAD,   // the image's address less the thread pointer
    FIXUP_INDIRECT, // the image's address; the sum is an IFUNC resolver, which returns the word
} fixup_kind;

typedef struct fixup {
    uint32_t address; // in the module, as machines may have one file at different offsets
    fixup_kind kind;
    uint64_t value;
} fixup;

// Another module, or this one, that defines some of the symbols.
typedef struct provider {
    size_t offset;
    bool has_unique_symbol; // the system never unloads such a library
} provider;

typedef struct linkage {
    uint64_t file_number;  // different for each file that is read
    uint64_t scope_digest; // of all that it depends on; 0 until the module is linked
    ARRAY_OF(fixup) fixups;
    bool has_indirect_fixups;
    ARRAY_OF(provider) providers;
    ARRAY_OF(missing_symbol) missing;
} linkage;

#endif
