// Walks the fields of a type, and finds the one that lies at an offset.
#include "debuginfo/data_type.h"

#include <stdio.h>
#include <string.h>

// The path of a field that is the whole type.
static const char root_name[] = "state";

// These two return the path's new length.
static size_t append_index(char *path, size_t length, size_t index) {
    snprintf(path + length, FIELD_PATH_BYTES - length, "[%zu]", index);
    return strlen(path);
}

static size_t append_member(char *path, size_t length, const data_member *member) {
    snprintf(path + length, FIELD_PATH_BYTES - length, "%s%s", member->name && length ? "." : "",
             member->name ? member->name : "");
    return strlen(path);
}

// ---- All fields

typedef struct walk {
    const layout_visitor *visitor;
    char path[FIELD_PATH_BYTES];
} walk;

static bool walk_member(walk *self, const data_member *member, size_t path_length);

static bool walk_items(walk *self, const data_type *array, size_t offset, size_t path_length) {
    const layout_visitor *visitor = self->visitor;
    for (size_t i = 0; i < array->count; i++) {
        data_member item = {.type = array->item, .offset = offset + i * array->item->size};
        byte_range bytes = {item.offset, item.offset + array->item->size};
        if (visitor->wants && !visitor->wants(visitor->context, bytes)) {
            continue;
        }
        if (!walk_member(self, &item, append_index(self->path, path_length, i))) {
            return false;
        }
    }
    return true;
}

static bool walk_members(walk *self, const data_type *record, size_t offset, size_t path_length) {
    for (size_t i = 0; i < record->members.count; i++) {
        data_member member = record->members.items[i];
        member.offset += offset;
        if (!walk_member(self, &member, append_member(self->path, path_length, &member))) {
            return false;
        }
    }
    return true;
}

static bool walk_member(walk *self, const data_member *member, size_t path_length) {
    const layout_visitor *visitor = self->visitor;
    const data_type *type = member->type;
    size_t size = data_member_size(member);
    byte_range bytes = {member->offset, member->offset + size};
    if (size == 0 || (visitor->wants && !visitor->wants(visitor->context, bytes))) {
        return true;
    }
    switch (type->kind) {
    case TYPE_ARRAY: return walk_items(self, type, member->offset, path_length);
    case TYPE_STRUCT:
    case TYPE_UNION: return walk_members(self, type, member->offset, path_length);
    default:
        return visitor->field(visitor->context,
                              &(layout_field){path_length ? self->path : root_name, type, bytes,
                                              member->first_bit, member->bit_count});
    }
}

bool layout_walk(const data_type *root, const layout_visitor *visitor) {
    walk self = {.visitor = visitor};
    return walk_member(&self, &(data_member){.type = root}, 0);
}

uint8_t layout_field_bits(const layout_field *field, size_t offset) {
    size_t first = (offset - field->bytes.start) * 8;
    uint8_t bits = field->bit_count ? 0 : UINT8_MAX;
    for (size_t bit = first; field->bit_count && bit < first + 8; bit++) {
        if (bit >= field->first_bit && bit < field->first_bit + field->bit_count) {
            bits |= (uint8_t)(1u << bit % 8);
        }
    }
    return bits;
}

// ---- The field at an offset

static bool has_field_at(const data_type *type, size_t offset);

// Members overlap in a union, and where a class reuses the padding of its base. One that has a
// field at the offset is preferred to one that has padding there.
static const data_member *member_at(const data_type *record, size_t offset, bool *has_field) {
    const data_member *first = NULL;
    *has_field = false;
    for (size_t i = 0; i < record->members.count; i++) {
        const data_member *member = &record->members.items[i];
        if (offset - member->offset >= data_member_size(member)) {
            continue;
        }
        *has_field = has_field_at(member->type, offset - member->offset);
        if (*has_field) {
            return member;
        }
        first = first ? first : member;
    }
    return first;
}

static bool has_field_at(const data_type *type, size_t offset) {
    if (type->kind == TYPE_ARRAY) {
        return has_field_at(type->item, offset % type->item->size);
    }
    bool has_field = true;
    if (!data_type_is_scalar(type)) {
        member_at(type, offset, &has_field);
    }
    return has_field;
}

static bool is_certain_member(const data_type *record, const data_member *member) {
    bool is_private = member->name && member->name[0] == '_';
    return record->kind != TYPE_UNION && !member->bit_count && !is_private;
}

bool layout_field_at(const data_type *root, size_t offset, field_location *found) {
    *found = (field_location){.bytes = {0, root->size}, .type = root};
    if (offset >= root->size) {
        return false;
    }
    size_t length = 0;
    bool is_certain = true, has_field;
    for (const data_type *type = root; !data_type_is_scalar(type);) {
        size_t within = offset - found->bytes.start;
        data_member inner;
        if (type->kind == TYPE_ARRAY) {
            size_t index = within / type->item->size;
            inner = (data_member){.type = type->item, .offset = index * type->item->size};
            length = append_index(found->path, length, index);
            is_certain &= !type->is_opaque;
        } else {
            const data_member *member = member_at(type, within, &has_field);
            if (!member) {
                return false;
            }
            inner = *member;
            found->member = member;
            length = append_member(found->path, length, member);
            is_certain &= is_certain_member(type, member);
        }
        found->certain_length = is_certain ? length : found->certain_length;
        found->bytes.start += inner.offset;
        found->bytes.end = found->bytes.start + data_member_size(&inner);
        found->type = type = inner.type;
    }
    if (length == 0) {
        memcpy(found->path, root_name, sizeof root_name);
    }
    return true;
}
