// Turns a type's debug information into a layout, once for each build of a game.
#include "debuginfo/debug_types.h"
#include "debuginfo/layout.h"

#include <dwarf.h>
#include <retick/base.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    DEEPEST_TYPE = 200,
    LONG_DOUBLE_BYTES = 10,
};

typedef struct known_shape {
    const void *entry;
    data_type *made;
} known_shape;

typedef struct reader {
    debug_types *types;
    ARRAY_OF(known_shape) shapes;
    char *error;
    uint8_t pointer_bytes;
    bool is_big_endian;
} reader;

static const data_type *read_type(reader *self, Dwarf_Die type, int depth);

static const data_type *refuse(reader *self, Dwarf_Die *type, const char *why) {
    const char *name = dwarf_diename(type);
    self->error = self->error ? self->error : must_format("\"%s\" %s", name ? name : "?", why);
    return NULL;
}

static data_type *new_shape(reader *self, const void *entry, type_kind kind, size_t size) {
    data_type *made = must_allocate(1, sizeof *made);
    *made = (data_type){.kind = kind, .size = size};
    *ARRAY_PUSH(&self->shapes) = (known_shape){entry, made};
    return made;
}

static data_type *array_of(reader *self, const data_type *item, size_t count) {
    data_type *array = new_shape(self, NULL, TYPE_ARRAY, item->size * count);
    array->item = item;
    array->count = count;
    return array;
}

static bool has_number(Dwarf_Die *entry, unsigned name, Dwarf_Word *value) {
    Dwarf_Attribute attribute;
    return dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), value) == 0;
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name) {
    Dwarf_Word value = 0;
    return has_number(entry, name, &value) ? value : 0;
}

static bool follow(Dwarf_Die *entry, unsigned name, Dwarf_Die *target) {
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(entry, name, &attribute), target) != NULL;
}

static const data_type *read_type_of(reader *self, Dwarf_Die *entry, int depth) {
    Dwarf_Die type;
    return follow(entry, DW_AT_type, &type) ? read_type(self, type, depth + 1)
                                            : refuse(self, entry, "has no type");
}

// What has no kind of its own here, such as a 128-bit number, is read as words or bytes.
static const data_type *read_opaque(reader *self, size_t size) {
    size_t unit = size % 8 ? 1 : 8;
    data_type *words = array_of(self, new_shape(self, NULL, TYPE_UNSIGNED, unit), size / unit);
    words->is_opaque = true;
    return words;
}

static const data_type *read_number(reader *self, Dwarf_Die *type) {
    size_t size = number_of(type, DW_AT_byte_size);
    Dwarf_Word encoding = number_of(type, DW_AT_encoding);
    const char *name = dwarf_diename(type);
    if (name && strcmp(name, "long double") == 0 && size >= LONG_DOUBLE_BYTES) {
        data_type *padded = new_shape(self, type->addr, TYPE_STRUCT, size);
        ARRAY_PUSH(&padded->members)->type = read_opaque(self, LONG_DOUBLE_BYTES);
        return padded;
    }
    if (size > 8) {
        return read_opaque(self, size);
    }
    bool is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
    type_kind kind = encoding == DW_ATE_float && size >= 4 ? TYPE_FLOAT
                     : encoding == DW_ATE_boolean          ? TYPE_BOOL
                     : is_signed                           ? TYPE_SIGNED
                                                           : TYPE_UNSIGNED;
    return new_shape(self, type->addr, kind, size);
}

static const data_type *read_enum(reader *self, Dwarf_Die *type, int depth) {
    const data_type *base =
        dwarf_hasattr(type, DW_AT_type) ? read_type_of(self, type, depth) : NULL;
    size_t size = base ? base->size : number_of(type, DW_AT_byte_size);
    if (size > 8) {
        return read_opaque(self, size);
    }
    data_type *made = new_shape(self, type->addr, base ? base->kind : TYPE_UNSIGNED, size);
    Dwarf_Die entry;
    for (int end = dwarf_child(type, &entry); !end; end = dwarf_siblingof(&entry, &entry)) {
        if (dwarf_diename(&entry)) {
            *ARRAY_PUSH(&made->constants) = (enum_constant){must_copy(dwarf_diename(&entry)),
                                                            number_of(&entry, DW_AT_const_value)};
        }
    }
    return made;
}

// The dimensions from this one on. One with no bound, as of a flexible member, has no items.
static const data_type *read_dimensions(reader *self, Dwarf_Die dimension, const data_type *item) {
    Dwarf_Die next;
    if (item && dwarf_siblingof(&dimension, &next) == 0) {
        item = read_dimensions(self, next, item);
    }
    Dwarf_Word count = number_of(&dimension, DW_AT_count);
    if (has_number(&dimension, DW_AT_upper_bound, &count)) {
        count++;
    }
    if (item && item->size && count > RTK_MAX_SAVE_BYTES / item->size) {
        self->error = must_format("it is larger than a save may be, %d bytes", RTK_MAX_SAVE_BYTES);
        return NULL;
    }
    return item ? array_of(self, item, count) : NULL;
}

static void place_member(const reader *self, Dwarf_Die *entry, data_member *member) {
    Dwarf_Word bit = member->offset * 8 + number_of(entry, DW_AT_data_bit_offset);
    Dwarf_Word from_top;
    member->bit_count = (uint32_t)number_of(entry, DW_AT_bit_size);
    if (has_number(entry, DW_AT_bit_offset, &from_top)) {
        Dwarf_Word unit = number_of(entry, DW_AT_byte_size);
        bit += self->is_big_endian
                   ? from_top
                   : (unit ? unit : member->type->size) * 8 - from_top - member->bit_count;
    }
    member->offset = bit / 8;
    member->first_bit = bit % 8;
}

// The one member of a std::array is left out of paths, as it is out of the source.
static char *member_name(Dwarf_Die *entry) {
    const char *name = dwarf_diename(entry);
    bool is_wrapped = name && (strcmp(name, "_M_elems") == 0 || strcmp(name, "__elems_") == 0);
    return is_wrapped ? NULL : must_copy(name);
}

static const data_type *read_record(reader *self, Dwarf_Die *type, int depth) {
    type_kind kind = dwarf_tag(type) == DW_TAG_union_type ? TYPE_UNION : TYPE_STRUCT;
    data_type *record = new_shape(self, NULL, kind, number_of(type, DW_AT_byte_size));
    size_t index = self->shapes.count - 1;
    Dwarf_Die entry;
    for (int end = dwarf_child(type, &entry); !end; end = dwarf_siblingof(&entry, &entry)) {
        int tag = dwarf_tag(&entry);
        if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
            dwarf_hasattr(&entry, DW_AT_declaration)) {
            continue;
        }
        if (number_of(&entry, DW_AT_virtuality)) {
            return refuse(self, type, "has a virtual base class, whose place isn't fixed");
        }
        data_member member = {.type = read_type_of(self, &entry, depth),
                              .offset = number_of(&entry, DW_AT_data_member_location)};
        if (!member.type) {
            return NULL;
        }
        place_member(self, &entry, &member);
        size_t size =
            member.bit_count ? (member.first_bit + member.bit_count + 7) / 8 : member.type->size;
        if (member.offset > record->size || size > record->size - member.offset ||
            record->size > RTK_MAX_SAVE_BYTES) {
            return refuse(self, type, "is larger than a save may be, or its members don't fit it");
        }
        member.name = member_name(&entry);
        *ARRAY_PUSH(&record->members) = member;
    }
    self->shapes.items[index].entry = type->addr;
    return record;
}

static const data_type *read_type(reader *self, Dwarf_Die type, int depth) {
    if (depth > DEEPEST_TYPE || dwarf_peel_type(&type, &type) != 0) {
        return refuse(self, &type, "is void, or nested too deeply");
    }
    follow(&type, DW_AT_signature, &type);
    if (dwarf_hasattr(&type, DW_AT_declaration) && dwarf_tag(&type) != DW_TAG_enumeration_type &&
        !debug_types_define(self->types, &type)) {
        return refuse(self, &type,
                      "is only declared in the debug information: compile the file that defines "
                      "it with -g or, for clang, with -fstandalone-debug");
    }
    for (size_t i = 0; i < self->shapes.count; i++) {
        if (self->shapes.items[i].entry == type.addr) {
            return self->shapes.items[i].made;
        }
    }
    Dwarf_Die inner;
    switch (dwarf_tag(&type)) {
    case DW_TAG_base_type: return read_number(self, &type);
    case DW_TAG_enumeration_type: return read_enum(self, &type, depth);
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type: return read_record(self, &type, depth);
    case DW_TAG_array_type:
        return dwarf_child(&type, &inner) == 0
                   ? read_dimensions(self, inner, read_type_of(self, &type, depth))
                   : refuse(self, &type, "is an array of unknown size");
    case DW_TAG_ptr_to_member_type:
        return follow(&type, DW_AT_type, &inner) && dwarf_tag(&inner) == DW_TAG_subroutine_type
                   ? read_opaque(self, 2 * self->pointer_bytes)
                   : new_shape(self, type.addr, TYPE_SIGNED, self->pointer_bytes);
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
    case DW_TAG_unspecified_type:
        return new_shape(self, type.addr, TYPE_POINTER, self->pointer_bytes);
    default: return refuse(self, &type, "is of a kind that Retick can't read");
    }
}

static void free_shapes(reader *self) {
    for (size_t i = 0; i < self->shapes.count; i++) {
        data_type *made = self->shapes.items[i].made;
        for (size_t j = 0; j < made->members.count; j++) {
            free(made->members.items[j].name);
        }
        for (size_t j = 0; j < made->constants.count; j++) {
            free(made->constants.items[j].name);
        }
        free(made->members.items);
        free(made->constants.items);
        free(made);
    }
    free(self->shapes.items);
}

// Differs for another type, or if any of the game's files has been built again.
static char *key_of(const char *const *files, const char *type_name) {
    char *key = must_copy(type_name);
    const char *path;
    for (size_t i = 0; (path = files[i]); i++) {
        struct stat file = {0};
        stat(path, &file);
        char *longer = must_format("%s\n%s %ld %ld.%ld", key, path, file.st_size,
                                   file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
        free(key);
        key = longer;
    }
    return key;
}

typedef struct cached_layout {
    struct cached_layout *next;
    char *key;
    reader owner;
    layout type;
} cached_layout;

static const data_type *read_root(reader *self, Dwarf_Die entry) {
    Dwarf_Die unit;
    dwarf_diecu(&entry, &unit, &self->pointer_bytes, NULL);
    const char *identity = elf_getident(dwarf_getelf(dwarf_cu_getdwarf(entry.cu)), NULL);
    self->is_big_endian = identity && identity[EI_DATA] == ELFDATA2MSB;
    return read_type(self, entry, 0);
}

const layout *layout_find_in(const char *const *files, const char *type_name, char **error) {
    static cached_layout *cache;
    char *key = key_of(files, type_name);
    for (cached_layout *each = cache; each; each = each->next) {
        if (strcmp(each->key, key) == 0) {
            free(key);
            return &each->type;
        }
    }
    reader self = {.types = debug_types_open(files)};
    Dwarf_Die entry;
    bool is_found = debug_types_find(self.types, type_name, &entry, &self.error);
    const data_type *root = is_found ? read_root(&self, entry) : NULL;
    debug_types_close(self.types);
    if (!root) {
        *error = self.error;
        free_shapes(&self);
        free(key);
        return NULL;
    }
    cached_layout *added = must_allocate(1, sizeof *added);
    *added = (cached_layout){cache, key, self, {.root = root}};
    cache = added;
    layout_survey(&added->type);
    return &added->type;
}
