// Turns the DWARF entries of types into data_types.
#ifndef RETICK_DEBUGINFO_TYPE_READER_H
#define RETICK_DEBUGINFO_TYPE_READER_H

#include "debuginfo/data_type.h"
#include "debuginfo/type_index.h"

// All zero is a new reader. It owns the types that it returns, and the modules of its index own
// their names.
typedef struct type_reader {
    type_index index; // add each module whose types are read, or that may define one
    char *problem;    // says why the first part that couldn't be read was left out; or NULL
    ARRAY_OF(struct owned_type *) owned;
    word_map by_entry; // to the types that have been read
    uint8_t pointer_bytes;
    bool is_big_endian, is_too_deep;
} type_reader;

// Reads as much of a type as it can. A part that can't be read becomes an incomplete struct.
const data_type *type_reader_read(type_reader *self, Dwarf_Die entry);
// What a pointer or a reference points to. NULL for void and for a function.
const data_type *type_reader_target(type_reader *self, const data_type *pointer);
// A template's argument, counting only those that are types. NULL if it isn't recorded.
const data_type *type_reader_argument(type_reader *self, const data_type *record, size_t index);
// The struct, class or union with this full name, or NULL.
const data_type *type_reader_find(type_reader *self, const char *name);
void type_reader_free(type_reader *self);

#endif
