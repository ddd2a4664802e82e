// Recognizes the containers, strings and smart pointers of libstdc++, libc++ and Rust.
#ifndef RETICK_GRAPH_LIBRARY_TYPES_H
#define RETICK_GRAPH_LIBRARY_TYPES_H

#include "debuginfo/type_reader.h"

typedef enum library_kind {
    LIBRARY_NONE,
    LIBRARY_UNIQUE_PTR, // and Rust's Box
    LIBRARY_SHARED_PTR,
    LIBRARY_WEAK_PTR,
    LIBRARY_OPTIONAL,
    LIBRARY_VARIANT,
    // The rest are containers.
    LIBRARY_VECTOR,
    LIBRARY_BITS, // vector<bool>
    LIBRARY_STRING,
    LIBRARY_DEQUE,
    LIBRARY_LIST,
    LIBRARY_FORWARD_LIST,
    LIBRARY_TREE,
    LIBRARY_HASH_TABLE,
    LIBRARY_FUNCTION,
} library_kind;

typedef enum library_vendor {
    VENDOR_GNU,
    VENDOR_LLVM,
    VENDOR_RUST,
} library_vendor;

typedef struct library_type {
    library_kind kind;
    library_vendor vendor;
    size_t offsets[3];     // of the members that library_types.c lists for the kind
    const data_type *item; // NULL if it is unknown
    size_t unit_bytes; // of a string's character, or of the selector of a variant or an optional
    bool is_map;
    bool owns_array; // unique_ptr<T[]>
} library_type;

// The kind is LIBRARY_NONE for any other type, and for a layout that isn't known.
library_type library_recognize(type_reader *reader, const data_type *type);
// The type of a std::variant's alternative, which lies at offsets[1]. NULL past the last.
const data_type *library_alternative(type_reader *reader, const data_type *variant, size_t index);
// Finds a member of a record, or of the library's own types inside it. Its offset counts from the
// record's start, and its type is NULL if there is none.
data_member library_member(const data_type *record, const char *name);
// The name without "std::" and the library's inline namespace. NULL if it isn't in that namespace.
const char *library_name(const data_type *type);

#endif
