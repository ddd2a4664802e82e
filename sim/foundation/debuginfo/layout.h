// How a C or C++ type lies in memory, as a game's debug information tells it.
#ifndef RETICK_DEBUGINFO_LAYOUT_H
#define RETICK_DEBUGINFO_LAYOUT_H

#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    FIELD_PATH_BYTES = 256
};

typedef struct byte_range {
    size_t start, end; // the end is past the last
} byte_range;

typedef enum type_kind {
    TYPE_SIGNED,
    TYPE_UNSIGNED,
    TYPE_BOOL,
    TYPE_FLOAT,
    TYPE_POINTER,
    TYPE_ARRAY,
    TYPE_STRUCT,
    TYPE_UNION,
} type_kind;

typedef struct data_type data_type;

typedef struct data_member {
    char *name; // NULL for a base class or an anonymous member
    const data_type *type;
    size_t offset;
    uint32_t first_bit, bit_count; // of a bit-field, from `offset` on
} data_member;

typedef struct enum_constant {
    char *name;
    uint64_t value;
} enum_constant;

struct data_type {
    type_kind kind;
    size_t size;
    const data_type *item; // of an array
    size_t count;
    bool is_opaque; // an array that stands for a number too wide to read
    ARRAY_OF(data_member) members;
    ARRAY_OF(enum_constant) constants; // of an enum
};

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

// A number, an enum or a pointer. Good only during the call that gets it.
typedef struct layout_field {
    const char *path;
    const data_type *type;
    byte_range bytes;
    uint32_t first_bit, bit_count;
} layout_field;

typedef struct layout_visitor {
    // Whether to look into these bytes at all. NULL: always.
    bool (*wants)(void *context, byte_range bytes);
    bool (*field)(void *context, const layout_field *field); // false ends the walk
    void *context;
} layout_visitor;

// Visits the fields in the order of their declaration. False if the visitor ended the walk.
bool layout_walk(const data_type *root, const layout_visitor *visitor);
// The innermost member of a struct that holds this byte, or NULL.
const data_member *layout_member_at(const layout *type, size_t offset);
// Which bits of the byte at `offset` belong to the field.
uint8_t layout_field_bits(const layout_field *field, size_t offset);
// Fills in the rest of a layout from its root.
void layout_survey(layout *type);

#endif
