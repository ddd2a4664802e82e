// Finds a library type's members by their names, so that allocators and comparators may lie
// anywhere.
#include "graph/library_types.h"

#include <string.h>

static bool starts_with(const char *text, const char *prefix) {
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *library_name(const data_type *type) {
    if (!starts_with(type->name, "std::") || type->is_rust) {
        return NULL;
    }
    const char *name = type->name + strlen("std::");
    size_t length = strcspn(name, ":<");
    return starts_with(name, "__") && name[length] == ':' ? name + length + 2 : name;
}

data_member library_member(const data_type *record, const char *name) {
    for (size_t i = 0; i < record->members.count; i++) {
        if (record->members.items[i].name && strcmp(record->members.items[i].name, name) == 0) {
            return record->members.items[i];
        }
    }
    for (size_t i = 0; i < record->members.count; i++) {
        const data_member *outer = &record->members.items[i];
        if (!outer->name || outer->type->is_rust || library_name(outer->type)) {
            data_member inner = library_member(outer->type, name);
            inner.offset += outer->offset;
            if (inner.type) {
                return inner;
            }
        }
    }
    return (data_member){0};
}

// Takes names that are separated by spaces, because libc++ has renamed some members.
static data_member any_member(const data_type *record, const char *names) {
    data_member found = {0};
    while (*names && !found.type) {
        char name[32] = "";
        size_t length = strcspn(names, " ");
        found = library_member(record, memcpy(name, names, length));
        names += length + (names[length] == ' ');
    }
    return found;
}

typedef struct description {
    const char *prefix;
    library_kind kind;
    const char *members[2][3]; // for libstdc++, and for libc++
} description;

#define TREE_MEMBERS                                                                               \
    {                                                                                              \
        {"_M_header", "_M_t"}, {                                                                   \
            "__pair1_ __end_node_", "__tree_"                                                      \
        }                                                                                          \
    }
#define HASH_MEMBERS                                                                               \
    {                                                                                              \
        {"_M_before_begin", "_M_h", "_M_buckets"}, {                                               \
            "__p1_ __first_node_", "__table_", "__bucket_list_"                                    \
        }                                                                                          \
    }

static const description descriptions[] = {
    {"vector<bool,", LIBRARY_BITS, {{"_M_start", "_M_finish"}, {"__begin_", "__size_"}}},
    {"vector<", LIBRARY_VECTOR, {{"_M_start", "_M_finish"}, {"__begin_", "__end_"}}},
    {"deque<", LIBRARY_DEQUE, {{"_M_map", "_M_start", "_M_finish"}, {"__map_", "__start_"}}},
    {"list<", LIBRARY_LIST, {{"_M_node"}, {"__end_"}}},
    {"forward_list<", LIBRARY_FORWARD_LIST, {{"_M_head"}, {"__before_begin_"}}},
    {"map<", LIBRARY_TREE, TREE_MEMBERS},
    {"multimap<", LIBRARY_TREE, TREE_MEMBERS},
    {"set<", LIBRARY_TREE, TREE_MEMBERS},
    {"multiset<", LIBRARY_TREE, TREE_MEMBERS},
    {"unordered_map<", LIBRARY_HASH_TABLE, HASH_MEMBERS},
    {"unordered_multimap<", LIBRARY_HASH_TABLE, HASH_MEMBERS},
    {"unordered_set<", LIBRARY_HASH_TABLE, HASH_MEMBERS},
    {"unordered_multiset<", LIBRARY_HASH_TABLE, HASH_MEMBERS},
    {"optional<", LIBRARY_OPTIONAL, {{"_M_engaged", "_M_value"}, {"__engaged_", "__val_"}}},
    {"variant<", LIBRARY_VARIANT, {{"_M_index", "_M_u"}, {"__index", "__data"}}},
    {"unique_ptr<", LIBRARY_UNIQUE_PTR, {{"_M_t"}, {"__ptr_"}}},
    {"shared_ptr<", LIBRARY_SHARED_PTR, {{"_M_ptr", "_M_refcount"}, {"__ptr_", "__cntrl_"}}},
    {"weak_ptr<", LIBRARY_WEAK_PTR, {{"_M_ptr", "_M_refcount"}, {"__ptr_", "__cntrl_"}}},
    {"function<", LIBRARY_FUNCTION, {{"_M_functor", "_M_manager"}, {"__buf_"}}},
};

static const data_type *item_of(type_reader *reader, const data_type *type, const library_type *is,
                                const data_member *members) {
    switch (is->kind) {
    case LIBRARY_TREE:
    case LIBRARY_HASH_TABLE:
        return type_reader_argument(reader, members[1].type, is->vendor == VENDOR_GNU);
    case LIBRARY_OPTIONAL: return members[1].type;
    case LIBRARY_BITS:
    case LIBRARY_VARIANT:
    case LIBRARY_FUNCTION: return NULL;
    default: return type_reader_argument(reader, type, 0);
    }
}

static library_type read_description(type_reader *reader, const data_type *type,
                                     const description *wanted, library_vendor vendor) {
    library_type found = {wanted->kind, vendor, .is_map = strstr(wanted->prefix, "map")};
    data_member members[3] = {{0}};
    for (size_t i = 0; i < 3 && (i == 0 || wanted->members[vendor][i]); i++) {
        members[i] = any_member(type, wanted->members[vendor][i]);
        found.offsets[i] = members[i].offset;
        if (!members[i].type) {
            return (library_type){0};
        }
    }
    found.unit_bytes = members[0].type->size;
    found.item = item_of(reader, type, &found, members);
    if (found.kind == LIBRARY_UNIQUE_PTR && vendor == VENDOR_GNU) {
        found.offsets[0] = type->size - sizeof(void *); // a tuple puts the deleter first
    }
    if (found.kind <= LIBRARY_WEAK_PTR && found.item && found.item->kind == TYPE_ARRAY) {
        found.item = found.item->item;
        found.owns_array = true;
    }
    return found;
}

// A string is known by its name and size alone, as clang may not describe its members.
static library_type recognize_string(const data_type *type, const char *character) {
    if (type->size != 32 && type->size != 24) {
        return (library_type){0};
    }
    bool is_wide = starts_with(character, "wchar_t") || starts_with(character, "char32_t");
    size_t unit_bytes = starts_with(character, "char16_t") ? 2 : is_wide ? 4 : 1;
    return (library_type){LIBRARY_STRING, type->size == 32 ? VENDOR_GNU : VENDOR_LLVM,
                          .unit_bytes = unit_bytes};
}

static library_type recognize_rust(type_reader *reader, const data_type *type) {
    bool is_box = starts_with(type->name, "alloc::boxed::Box<");
    bool is_string = strcmp(type->name, "alloc::string::String") == 0 ||
                     starts_with(type->name, "alloc::boxed::Box<str,");
    if (is_box && type->kind == TYPE_POINTER) {
        return (library_type){LIBRARY_UNIQUE_PTR, VENDOR_RUST,
                              .item = type_reader_target(reader, type)};
    }
    if (!is_box && !is_string && !starts_with(type->name, "alloc::vec::Vec<")) {
        return (library_type){0};
    }
    data_member data = library_member(type, is_box ? "data_ptr" : "ptr");
    data_member length = library_member(type, is_box ? "length" : "len");
    data_member capacity = is_box ? length : library_member(type, "cap");
    if (!data.type || !length.type || !capacity.type) {
        return (library_type){0};
    }
    return (library_type){is_string ? LIBRARY_STRING : LIBRARY_VECTOR,
                          VENDOR_RUST,
                          {data.offset, length.offset, capacity.offset},
                          is_box ? type_reader_target(reader, data.type)
                                 : type_reader_argument(reader, type, 0),
                          .unit_bytes = 1};
}

library_type library_recognize(type_reader *reader, const data_type *type) {
    const char *name = library_name(type);
    if (type->is_rust && type->name) {
        return recognize_rust(reader, type);
    }
    if (starts_with(name, "basic_string<")) {
        return recognize_string(type, name + strlen("basic_string<"));
    }
    library_type found = {0};
    for (size_t i = 0; name && i < sizeof descriptions / sizeof *descriptions; i++) {
        if (starts_with(name, descriptions[i].prefix)) {
            found = read_description(reader, type, &descriptions[i], VENDOR_GNU);
            return found.kind ? found
                              : read_description(reader, type, &descriptions[i], VENDOR_LLVM);
        }
    }
    return found;
}

// Both libraries keep the alternatives in a union of the first and the rest.
const data_type *library_alternative(type_reader *reader, const data_type *variant, size_t index) {
    const data_type *rest = any_member(variant, "_M_u __data").type;
    for (size_t i = 0; rest && i < index; i++) {
        rest = any_member(rest, "_M_rest __tail").type;
    }
    const data_type *first = rest ? any_member(rest, "_M_first __head").type : NULL;
    return first ? type_reader_argument(reader, first, 0) : NULL;
}
