// Reads numbers, enums, arrays, records and pointers from their DWARF entries.
#include "debuginfo/type_reader.h"

#include "debuginfo/die.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_DEPTH = 200,
    LONG_DOUBLE_BYTES = 10,
};

static const data_type *read_type(type_reader *self, Dwarf_Die type, int depth);

static data_type *new_type(type_reader *self, const void *entry, type_kind kind, size_t size) {
    data_type *result = must_allocate(1, sizeof *result);
    *result = (data_type){.kind = kind, .size = size};
    *ARRAY_PUSH(&self->known) = (known_type){entry, result};
    return result;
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
    return new_type(self, NULL, TYPE_STRUCT, 0);
}

static data_type *array_of(type_reader *self, const data_type *item, size_t count) {
    data_type *array = new_type(self, NULL, TYPE_ARRAY, item->size * count);
    array->item = item;
    array->count = count;
    return array;
}

static const data_type *read_type_of(type_reader *self, Dwarf_Die *entry, int depth) {
    Dwarf_Die type;
    return die_follow(entry, DW_AT_type, &type)
               ? read_type(self, type, depth + 1)
               : unreadable(self, entry, "has no type in the debug information");
}

// A type that has no type_kind, such as a 128-bit number, is read as an array of words or bytes.
static const data_type *read_opaque(type_reader *self, size_t size) {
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
        data_type *padded = new_type(self, type->addr, TYPE_STRUCT, size);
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
    return new_type(self, type->addr, kind, size);
}

static const data_type *read_enum(type_reader *self, Dwarf_Die *type, int depth) {
    const data_type *base =
        dwarf_hasattr(type, DW_AT_type) ? read_type_of(self, type, depth) : NULL;
    size_t size = base ? base->size : die_number(type, DW_AT_byte_size);
    if (size > 8) {
        return read_opaque(self, size);
    }
    data_type *result = new_type(self, type->addr, base ? base->kind : TYPE_UNSIGNED, size);
    Dwarf_Die entry;
    EACH_CHILD(entry, type) {
        if (dwarf_diename(&entry)) {
            *ARRAY_PUSH(&result->constants) = (enum_constant){
                must_copy(dwarf_diename(&entry)), die_number(&entry, DW_AT_const_value)};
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

// The only member of a std::array is left out of paths, because source code never names it.
static char *member_name(Dwarf_Die *entry) {
    const char *name = dwarf_diename(entry);
    bool is_wrapped = name && (strcmp(name, "_M_elems") == 0 || strcmp(name, "__elems_") == 0);
    return is_wrapped ? NULL : must_copy(name);
}

static const data_type *read_record(type_reader *self, Dwarf_Die *type, int depth) {
    type_kind kind = dwarf_tag(type) == DW_TAG_union_type ? TYPE_UNION : TYPE_STRUCT;
    data_type *record = new_type(self, NULL, kind, die_number(type, DW_AT_byte_size));
    size_t index = self->known.count - 1;
    Dwarf_Die entry;
    EACH_CHILD(entry, type) {
        int tag = dwarf_tag(&entry);
        if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
            dwarf_hasattr(&entry, DW_AT_declaration)) {
            continue;
        }
        if (die_number(&entry, DW_AT_virtuality)) {
            note_problem(self, type, "has a virtual base class, which Retick doesn't support");
            continue;
        }
        data_member member = {.type = read_type_of(self, &entry, depth),
                              .offset = die_number(&entry, DW_AT_data_member_location)};
        read_bit_position(self, &entry, &member);
        if (member.offset > record->size ||
            data_member_size(&member) > record->size - member.offset) {
            note_problem(self, type, "has damaged debug information: a member lies past its end");
            continue;
        }
        member.name = member_name(&entry);
        *ARRAY_PUSH(&record->members) = member;
    }
    self->known.items[index].entry = type->addr;
    return record;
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
    if (dwarf_hasattr(&type, DW_AT_declaration) && dwarf_tag(&type) != DW_TAG_enumeration_type &&
        !(self->index && type_index_define(self->index, &type))) {
        return unreadable(
            self, &type,
            "is only declared in the debug information: compile the file that defines "
            "it with -g or, for clang, with -fstandalone-debug");
    }
    for (size_t i = 0; i < self->known.count; i++) {
        if (self->known.items[i].entry == type.addr) {
            return self->known.items[i].type;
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
                   : unreadable(self, &type, "is an array of unknown size");
    case DW_TAG_ptr_to_member_type:
        return die_follow(&type, DW_AT_type, &inner) && dwarf_tag(&inner) == DW_TAG_subroutine_type
                   ? read_opaque(self, 2 * self->pointer_bytes)
                   : new_type(self, type.addr, TYPE_SIGNED, self->pointer_bytes);
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
    case DW_TAG_unspecified_type:
        return new_type(self, type.addr, TYPE_POINTER, self->pointer_bytes);
    default: return unreadable(self, &type, "is a kind of type that Retick doesn't support");
    }
}

const data_type *type_reader_read(type_reader *self, Dwarf_Die entry) {
    Dwarf_Die unit;
    dwarf_diecu(&entry, &unit, &self->pointer_bytes, NULL);
    const char *identity = elf_getident(dwarf_getelf(dwarf_cu_getdwarf(entry.cu)), NULL);
    self->is_big_endian = identity && identity[EI_DATA] == ELFDATA2MSB;
    return read_type(self, entry, 0);
}

void type_reader_free(type_reader *self) {
    for (size_t i = 0; i < self->known.count; i++) {
        data_type *result = self->known.items[i].type;
        for (size_t j = 0; j < result->members.count; j++) {
            free(result->members.items[j].name);
        }
        for (size_t j = 0; j < result->constants.count; j++) {
            free(result->constants.items[j].name);
        }
        free(result->members.items);
        free(result->constants.items);
        free(result);
    }
    free(self->known.items);
    free(self->problem);
}
