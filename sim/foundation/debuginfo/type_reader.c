// Reads numbers, enums, arrays, records and pointers from their DWARF entries.
#include "debuginfo/type_reader.h"

#include "debuginfo/die.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_DEPTH = 200,
    LONG_DOUBLE_BYTES = 10,
};

typedef struct owned_type {
    data_type type;
    Dwarf_Die entry; // for what is read later; `addr` is NULL if the type has none
} owned_type;

static const data_type *read_type(type_reader *self, Dwarf_Die type, int depth);

static data_type *new_type(type_reader *self, Dwarf_Die *entry, type_kind kind, size_t size) {
    owned_type *result = must_allocate(1, sizeof *result);
    result->type = (data_type){.kind = kind, .size = size, .alignment = size ? size : 1};
    *ARRAY_PUSH(&self->owned) = result;
    if (entry) {
        bool is_unqualified = kind == TYPE_POINTER || dwarf_tag(entry) == DW_TAG_base_type;
        const char *name = is_unqualified ? NULL : type_index_name_of(&self->index, entry);
        result->entry = *entry;
        result->type.name = name ? name : dwarf_diename(entry);
        result->type.file = die_file(entry, DW_AT_decl_file);
        result->type.line = (int)die_number(entry, DW_AT_decl_line);
        result->type.is_rust = die_is_rust(entry);
    }
    return &result->type;
}

static data_type *new_incomplete(type_reader *self, const char *name, size_t size) {
    data_type *type = new_type(self, NULL, TYPE_STRUCT, size);
    type->name = name;
    type->alignment = size % 8 || !size ? 1 : 8;
    type->is_incomplete = true;
    return type;
}

static void note_problem(type_reader *self, Dwarf_Die *entry, const char *problem) {
    const char *name = dwarf_diename(entry);
    if (!self->problem) {
        self->problem = name ? must_format("\"%s\" %s", name, problem)
                             : must_format("an unnamed type or member %s", problem);
    }
}

static const data_type *unreadable(type_reader *self, Dwarf_Die *entry, const char *problem) {
    note_problem(self, entry, problem);
    return new_incomplete(self, NULL, 0);
}

static data_type *array_of(type_reader *self, const data_type *item, size_t count) {
    data_type *array = new_type(self, NULL, TYPE_ARRAY, item->size * count);
    array->item = item;
    array->count = count;
    array->alignment = item->alignment;
    return array;
}

static const data_type *read_type_of(type_reader *self, Dwarf_Die *entry, int depth) {
    Dwarf_Die type;
    return die_follow(entry, DW_AT_type, &type)
               ? read_type(self, type, depth + 1)
               : unreadable(self, entry, "has no type in the debug information");
}

// A type that has no type_kind, such as a 128-bit number, is read as an array of words or bytes.
static data_type *read_opaque(type_reader *self, size_t size) {
    size_t unit = size % 8 ? 1 : 8;
    data_type *words = array_of(self, new_type(self, NULL, TYPE_UNSIGNED, unit), size / unit);
    words->is_opaque = true;
    return words;
}

static const data_type *read_number(type_reader *self, Dwarf_Die *type) {
    size_t size = die_number(type, DW_AT_byte_size);
    Dwarf_Word encoding = die_number(type, DW_AT_encoding);
    const char *name = dwarf_diename(type);
    if (name && strcmp(name, "long double") == 0 && size >= LONG_DOUBLE_BYTES) {
        data_type *padded = new_type(self, type, TYPE_STRUCT, size);
        ARRAY_PUSH(&padded->members)->type = read_opaque(self, LONG_DOUBLE_BYTES);
        return padded;
    }
    if (size > 8) {
        data_type *wide = read_opaque(self, size);
        wide->alignment = encoding == DW_ATE_complex_float ? size / 2 : size;
        return wide;
    }
    bool is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
    type_kind kind = encoding == DW_ATE_float && size >= 4 ? TYPE_FLOAT
                     : encoding == DW_ATE_boolean          ? TYPE_BOOL
                     : is_signed                           ? TYPE_SIGNED
                                                           : TYPE_UNSIGNED;
    return new_type(self, type, kind, size);
}

static const data_type *read_enum(type_reader *self, Dwarf_Die *type, int depth) {
    const data_type *base =
        dwarf_hasattr(type, DW_AT_type) ? read_type_of(self, type, depth) : NULL;
    size_t size = base ? base->size : die_number(type, DW_AT_byte_size);
    if (size > 8) {
        return read_opaque(self, size);
    }
    data_type *result = new_type(self, type, base ? base->kind : TYPE_UNSIGNED, size);
    Dwarf_Die entry;
    EACH_CHILD(entry, type) {
        if (dwarf_diename(&entry)) {
            *ARRAY_PUSH(&result->constants) =
                (enum_constant){dwarf_diename(&entry), die_number(&entry, DW_AT_const_value)};
        }
    }
    return result;
}

// Reads the dimensions from this one on. A flexible array member has no bound, and gets no items.
static const data_type *read_dimensions(type_reader *self, Dwarf_Die dimension,
                                        const data_type *item) {
    Dwarf_Die next;
    if (dwarf_siblingof(&dimension, &next) == 0) {
        item = read_dimensions(self, next, item);
    }
    Dwarf_Word count = die_number(&dimension, DW_AT_count);
    if (die_has_number(&dimension, DW_AT_upper_bound, &count)) {
        count++;
    }
    if (item->size && count > PTRDIFF_MAX / item->size) {
        return unreadable(self, &dimension, "is an array that is too large");
    }
    return array_of(self, item, count);
}

static void read_bit_position(const type_reader *self, Dwarf_Die *entry, data_member *member) {
    Dwarf_Word bit = member->offset * 8 + die_number(entry, DW_AT_data_bit_offset);
    Dwarf_Word from_top;
    member->bit_count = (uint32_t)die_number(entry, DW_AT_bit_size);
    if (die_has_number(entry, DW_AT_bit_offset, &from_top)) {
        Dwarf_Word unit = die_number(entry, DW_AT_byte_size);
        bit += self->is_big_endian
                   ? from_top
                   : (unit ? unit : member->type->size) * 8 - from_top - member->bit_count;
    }
    member->offset = bit / 8;
    member->first_bit = bit % 8;
}

// The only member of a std::array is left out of paths, because source code never names it. Rust
// calls a tuple's first member __0, which source code writes as 0.
static const char *member_name(const data_type *record, Dwarf_Die *entry) {
    const char *name = dwarf_diename(entry);
    if (!name || strcmp(name, "_M_elems") == 0 || strcmp(name, "__elems_") == 0) {
        return NULL;
    }
    bool is_numbered = record->is_rust && strspn(name, "_") == 2 && isdigit((unsigned char)name[2]);
    return is_numbered ? name + 2 : name;
}

static bool has_virtual_bases(const data_type *record) {
    for (size_t i = 0; i < record->members.count; i++) {
        if (record->members.items[i].is_base && has_virtual_bases(record->members.items[i].type)) {
            return true;
        }
    }
    return record->virtual_bases.count > 0;
}

static bool add_member(type_reader *self, data_type *record, Dwarf_Die *entry, int depth) {
    data_member member = {.name = member_name(record, entry),
                          .type = read_type_of(self, entry, depth),
                          .offset = die_number(entry, DW_AT_data_member_location),
                          .is_base = dwarf_tag(entry) == DW_TAG_inheritance,
                          .file = die_file(entry, DW_AT_decl_file),
                          .line = (int)die_number(entry, DW_AT_decl_line)};
    read_bit_position(self, entry, &member);
    // The size of a base includes that of its own virtual bases, which lie elsewhere.
    bool may_overhang = member.is_base && has_virtual_bases(member.type);
    if (member.offset > record->size ||
        (data_member_size(&member) > record->size - member.offset && !may_overhang)) {
        note_problem(self, &((owned_type *)record)->entry,
                     "has damaged debug information: a member lies past its end");
        return false;
    }
    *ARRAY_PUSH(&record->members) = member;
    return true;
}

// Its location is an expression that subtracts one constant from the vtable pointer.
static void add_virtual_base(type_reader *self, data_type *record, Dwarf_Die *entry, int depth) {
    note_problem(self, &((owned_type *)record)->entry,
                 "has a virtual base class, which Retick doesn't support");
    Dwarf_Attribute location;
    Dwarf_Op *steps;
    size_t count;
    if (dwarf_getlocation(dwarf_attr(entry, DW_AT_data_member_location, &location), &steps,
                          &count) == 0 &&
        count == 6 && steps[3].atom == DW_OP_minus) {
        bool is_literal = steps[2].atom >= DW_OP_lit0 && steps[2].atom <= DW_OP_lit31;
        virtual_base base = {read_type_of(self, entry, depth),
                             is_literal ? (size_t)(steps[2].atom - DW_OP_lit0) : steps[2].number};
        *ARRAY_PUSH(&record->virtual_bases) = base;
    }
}

static void add_variants(type_reader *self, data_type *record, Dwarf_Die *part, int depth) {
    record->kind = TYPE_UNION;
    Dwarf_Die entry, member;
    if (die_follow(part, DW_AT_discr, &member)) {
        add_member(self, record, &member, depth);
    }
    EACH_CHILD(entry, part) {
        enum_variant variant = {.member = record->members.count};
        if (dwarf_tag(&entry) == DW_TAG_variant && dwarf_child(&entry, &member) == 0 &&
            add_member(self, record, &member, depth)) {
            variant.is_default = !die_has_number(&entry, DW_AT_discr_value, &variant.value);
            *ARRAY_PUSH(&record->variants) = variant;
        }
    }
}

// A member whose type is unknown is taken to reach up to the next one.
static void bound_incomplete_members(type_reader *self, data_type *record) {
    for (size_t i = 0; i < record->members.count; i++) {
        data_member *member = &record->members.items[i];
        const data_type *inner = member->type;
        while (inner->item) {
            inner = inner->item;
        }
        if (!inner->is_incomplete || inner->size) {
            continue;
        }
        size_t end = record->size;
        for (size_t j = 0; j < record->members.count && record->kind == TYPE_STRUCT; j++) {
            const data_member *other = &record->members.items[j];
            bool follows = other->offset > member->offset ||
                           (other->offset == member->offset && j > i && !other->is_base);
            end = follows && other->offset < end ? other->offset : end;
        }
        member->type = new_incomplete(self, member->type->name, end - member->offset);
    }
}

// Debug information records only an alignment that the source states. Packing shows in the offsets.
static size_t alignment_of(const data_type *record, Dwarf_Die *entry) {
    size_t alignment = 1, offsets = record->size, stated = die_number(entry, DW_AT_alignment);
    for (size_t i = 0; i < record->members.count; i++) {
        const data_member *member = &record->members.items[i];
        alignment = member->type->alignment > alignment ? member->type->alignment : alignment;
        offsets |=
            member->bit_count || member->offset % member->type->alignment == 0 ? 0 : member->offset;
    }
    while (offsets % alignment) {
        alignment /= 2;
    }
    return stated ? stated : alignment;
}

static const data_type *read_record(type_reader *self, Dwarf_Die *type, int depth) {
    type_kind kind = dwarf_tag(type) == DW_TAG_union_type ? TYPE_UNION : TYPE_STRUCT;
    data_type *record = new_type(self, type, kind, die_number(type, DW_AT_byte_size));
    Dwarf_Die entry;
    EACH_CHILD(entry, type) {
        int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_variant_part) {
            add_variants(self, record, &entry, depth);
        } else if (tag == DW_TAG_inheritance && die_number(&entry, DW_AT_virtuality)) {
            add_virtual_base(self, record, &entry, depth);
        } else if ((tag == DW_TAG_member || tag == DW_TAG_inheritance) &&
                   !dwarf_hasattr(&entry, DW_AT_declaration)) {
            add_member(self, record, &entry, depth);
        }
    }
    bound_incomplete_members(self, record);
    record->alignment = alignment_of(record, type);
    return record;
}

// clang leaves std::string to the debug information of the C++ library, which is seldom installed.
static size_t known_size(const type_reader *self, const char *name) {
    static const char gnu[] = "std::__cxx11::basic_string<", llvm[] = "std::__1::basic_string<";
    return strncmp(name, gnu, strlen(gnu)) == 0     ? 2 * (size_t)self->pointer_bytes + 16
           : strncmp(name, llvm, strlen(llvm)) == 0 ? 3 * (size_t)self->pointer_bytes
                                                    : 0;
}

static const data_type *read_declared(type_reader *self, Dwarf_Die *type, int depth) {
    const char *name = type_index_name_of(&self->index, type);
    Dwarf_Die definition;
    if (name && type_index_find_definition(&self->index, name, &definition)) {
        return read_type(self, definition, depth + 1);
    }
    note_problem(self, type,
                 "is only declared in the debug information: compile the file that defines it "
                 "with -g or, for clang, with -fstandalone-debug");
    return new_incomplete(self, name, name ? known_size(self, name) : 0);
}

static const data_type *read_pointer(type_reader *self, Dwarf_Die *type) {
    data_type *pointer = new_type(self, type, TYPE_POINTER, self->pointer_bytes);
    pointer->is_reference =
        dwarf_tag(type) == DW_TAG_reference_type || dwarf_tag(type) == DW_TAG_rvalue_reference_type;
    return pointer;
}

static const data_type *read_new_type(type_reader *self, Dwarf_Die type, int depth) {
    Dwarf_Die inner;
    switch (dwarf_tag(&type)) {
    case DW_TAG_base_type: return read_number(self, &type);
    case DW_TAG_enumeration_type: return read_enum(self, &type, depth);
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        return dwarf_hasattr(&type, DW_AT_declaration) ? read_declared(self, &type, depth)
                                                       : read_record(self, &type, depth);
    case DW_TAG_array_type:
        return dwarf_child(&type, &inner) == 0
                   ? read_dimensions(self, inner, read_type_of(self, &type, depth))
                   : unreadable(self, &type, "is an array of unknown size");
    case DW_TAG_ptr_to_member_type:
        return die_follow(&type, DW_AT_type, &inner) && dwarf_tag(&inner) == DW_TAG_subroutine_type
                   ? read_opaque(self, 2 * self->pointer_bytes)
                   : new_type(self, &type, TYPE_SIGNED, self->pointer_bytes);
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
    case DW_TAG_unspecified_type: return read_pointer(self, &type);
    default: return unreadable(self, &type, "is a kind of type that Retick doesn't support");
    }
}

static const data_type *read_type(type_reader *self, Dwarf_Die type, int depth) {
    // Damaged debug information can make a type contain itself, so nothing more is read then.
    self->is_too_deep |= depth > MAX_DEPTH;
    if (self->is_too_deep) {
        return unreadable(self, &type, "is nested too deeply");
    }
    if (dwarf_peel_type(&type, &type) != 0) {
        return unreadable(self, &type, "is void");
    }
    die_follow(&type, DW_AT_signature, &type);
    uintptr_t known = word_map_get(&self->by_entry, (uintptr_t)type.addr);
    if (!known) {
        known = (uintptr_t)read_new_type(self, type, depth);
        word_map_set(&self->by_entry, (uintptr_t)type.addr, known);
    }
    return (const data_type *)known; // NOLINT(performance-no-int-to-ptr): the map holds pointers
}

const data_type *type_reader_read(type_reader *self, Dwarf_Die entry) {
    Dwarf_Die unit;
    dwarf_diecu(&entry, &unit, &self->pointer_bytes, NULL);
    const char *identity = elf_getident(dwarf_getelf(dwarf_cu_getdwarf(entry.cu)), NULL);
    self->is_big_endian = identity && identity[EI_DATA] == ELFDATA2MSB;
    self->is_too_deep = false;
    return read_type(self, entry, 0);
}

static const data_type *read_data_type_of(type_reader *self, Dwarf_Die entry) {
    Dwarf_Die type;
    bool is_data = entry.addr && die_follow(&entry, DW_AT_type, &type) &&
                   dwarf_peel_type(&type, &type) == 0 && dwarf_tag(&type) != DW_TAG_subroutine_type;
    return is_data ? type_reader_read(self, type) : NULL;
}

const data_type *type_reader_target(type_reader *self, const data_type *pointer) {
    return read_data_type_of(self, ((const owned_type *)pointer)->entry);
}

static bool find_argument(Dwarf_Die *parent, size_t *skipped, Dwarf_Die *found) {
    Dwarf_Die entry;
    EACH_CHILD(entry, parent) {
        int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_template_type_parameter && (*skipped)-- == 0) {
            *found = entry;
            return true;
        }
        if (tag == DW_TAG_GNU_template_parameter_pack && find_argument(&entry, skipped, found)) {
            return true;
        }
    }
    return false;
}

const data_type *type_reader_argument(type_reader *self, const data_type *record, size_t index) {
    Dwarf_Die entry = ((const owned_type *)record)->entry, argument;
    return entry.addr && find_argument(&entry, &index, &argument)
               ? read_data_type_of(self, argument)
               : NULL;
}

const data_type *type_reader_find(type_reader *self, const char *name) {
    Dwarf_Die entry;
    return type_index_find_definition(&self->index, name, &entry) ? type_reader_read(self, entry)
                                                                  : NULL;
}

void type_reader_free(type_reader *self) {
    for (size_t i = 0; i < self->owned.count; i++) {
        data_type *type = &self->owned.items[i]->type;
        free(type->members.items);
        free(type->virtual_bases.items);
        free(type->constants.items);
        free(type->variants.items);
        free(self->owned.items[i]);
    }
    free((void *)self->owned.items);
    free(self->by_entry.entries);
    free(self->problem);
    type_index_free(&self->index);
}
