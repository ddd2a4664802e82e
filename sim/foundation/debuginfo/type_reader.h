// Turns the DWARF entries of types into data_types.
#ifndef RETICK_DEBUGINFO_TYPE_READER_H
#define RETICK_DEBUGINFO_TYPE_READER_H

#include "debuginfo/data_type.h"
#include "debuginfo/type_index.h"

typedef struct known_type {
    const void *entry; // NULL for a type that has no entry of its own
    data_type *type;
} known_type;

// All zero is a new reader. It owns the types that it returns, and they outlive their entries.
typedef struct type_reader {
    type_index *index; // where to find the types that a unit only declares; may be NULL
    char *problem;     // says why the first part that couldn't be read was left out; or NULL
    ARRAY_OF(known_type) known;
    uint8_t pointer_bytes;
    bool is_big_endian, is_too_deep;
} type_reader;

// Reads as much of a type as it can. A part that can't be read becomes a struct of no size.
const data_type *type_reader_read(type_reader *self, Dwarf_Die entry);
void type_reader_free(type_reader *self);

#endif
