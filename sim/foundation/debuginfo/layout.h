// How the type of a game's state lies in memory: its fields, its padding and its pointers.
#ifndef RETICK_DEBUGINFO_LAYOUT_H
#define RETICK_DEBUGINFO_LAYOUT_H

#include "debuginfo/data_type.h"

typedef struct layout {
    const data_type *root;
    uint8_t *used_bits;          // for each byte of the type; padding has none
    ARRAY_OF(byte_range) padded; // all of the padding lies in these
    ARRAY_OF(size_t) pointers;
    ARRAY_OF(byte_range) untyped; // wide integers, arrays of bytes and unions: may hold pointers
} layout;

// Looks in ELF files for any processor, whose list ends with NULL. The result lasts as long as the
// process. NULL, with *error set for the caller to free, if there is no such type or no debug
// information. On a big-endian processor, a bit-field's first bit counts from the top of its byte,
// and `used_bits` doesn't hold for it.
const layout *layout_find_in(const char *const *files, const char *type_name, char **error);

#endif
