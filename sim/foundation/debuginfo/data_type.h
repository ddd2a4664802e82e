// A C, C++ or Rust type as debug information describes it, and the ways to find its fields.
#ifndef RETICK_DEBUGINFO_DATA_TYPE_H
#define RETICK_DEBUGINFO_DATA_TYPE_H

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
    const char *name; // NULL for a base class or an anonymous member
    const data_type *type;
    size_t offset;
    uint32_t first_bit, bit_count; // of a bit-field, from `offset` on
    bool is_base;
    const char *file; // of its declaration; may be NULL
    int line;
} data_member;

// Where it lies depends on the most derived class, so each object's vtable holds its offset.
typedef struct virtual_base {
    const data_type *type;
    size_t vtable_offset; // how far before the address that the vtable pointer holds
} virtual_base;

typedef struct enum_constant {
    const char *name;
    uint64_t value;
} enum_constant;

// A variant of a Rust enum, and the value of the discriminant that selects it.
typedef struct enum_variant {
    size_t member;
    uint64_t value;
    bool is_default; // selected by every value that no other variant has
} enum_variant;

// Each compilation unit has its own copy of a type, so equal types may have different addresses.
// type_reader.h gives a pointer's target and a template's arguments.
struct data_type {
    type_kind kind;
    size_t size, alignment;
    const char *name; // with its namespaces; NULL for an array and for most pointers
    const char *file; // of its declaration; may be NULL
    int line;
    const data_type *item; // of an array
    size_t count;          // 0 for a flexible array member
    bool is_opaque;        // an array that stands for a number wider than 64 bits
    bool is_incomplete;    // a struct whose members are unknown; its size is 0 or a bound
    bool is_reference;
    bool is_rust;
    ARRAY_OF(data_member) members;
    ARRAY_OF(virtual_base) virtual_bases; // the direct ones
    ARRAY_OF(enum_constant) constants;    // of an enum
    // A Rust enum with data is a union of its variants, after its discriminant if it has one.
    ARRAY_OF(enum_variant) variants;
};

// A number, an enum or a pointer. It is valid only during the call that receives it.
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
// Which bits of the byte at `offset` belong to the field.
uint8_t layout_field_bits(const layout_field *field, size_t offset);

// Where a byte lies in a type.
typedef struct field_location {
    char path[FIELD_PATH_BYTES]; // such as "ships[2].x"
    // How much of the path certainly names the byte as the game's source does. That ends before a
    // library's private member, a member of a union, a bit-field, or a part of a wide number.
    size_t certain_length;
    const data_member *member; // the innermost one that holds the byte, or NULL
    byte_range bytes;          // of the field
    const data_type *type;     // likewise
} field_location;

// Finds the first field that holds a byte. Returns false if the byte is padding or lies past the
// end, and then gives only the path and member of what encloses it.
bool layout_field_at(const data_type *root, size_t offset, field_location *found);

// Whether it is a number, an enum or a pointer.
static inline bool data_type_is_scalar(const data_type *type) {
    return type->kind <= TYPE_POINTER;
}

// How many bytes a member touches.
static inline size_t data_member_size(const data_member *member) {
    return member->bit_count ? (member->first_bit + member->bit_count + 7) / 8 : member->type->size;
}

#endif
