// Walks the fields of a type, and works out where its padding and its pointers lie.
#include "debuginfo/layout.h"

#include <stdio.h>
#include <string.h>

enum {
    PADDING_GAP_BYTES = 256 // padding that is nearer than this shares a range
};

typedef struct walk {
    const layout_visitor *visitor;
    char path[FIELD_PATH_BYTES];
} walk;

static bool walk_member(walk *self, const data_member *place, size_t path_length);

static bool walk_items(walk *self, const data_type *array, size_t offset, size_t path_length) {
    const layout_visitor *visitor = self->visitor;
    for (size_t i = 0; i < array->count; i++) {
        data_member item = {.type = array->item, .offset = offset + i * array->item->size};
        byte_range bytes = {item.offset, item.offset + array->item->size};
        if (visitor->wants && !visitor->wants(visitor->context, bytes)) {
            continue;
        }
        snprintf(self->path + path_length, FIELD_PATH_BYTES - path_length, "[%zu]", i);
        if (!walk_member(self, &item, strlen(self->path))) {
            return false;
        }
    }
    return true;
}

static bool walk_members(walk *self, const data_type *record, size_t offset, size_t path_length) {
    for (size_t i = 0; i < record->members.count; i++) {
        data_member member = record->members.items[i];
        member.offset += offset;
        snprintf(self->path + path_length, FIELD_PATH_BYTES - path_length, "%s%s",
                 member.name && path_length ? "." : "", member.name ? member.name : "");
        if (!walk_member(self, &member, strlen(self->path))) {
            return false;
        }
    }
    return true;
}

static bool walk_member(walk *self, const data_member *place, size_t path_length) {
    const layout_visitor *visitor = self->visitor;
    const data_type *type = place->type;
    size_t size = place->bit_count ? (place->first_bit + place->bit_count + 7) / 8 : type->size;
    byte_range bytes = {place->offset, place->offset + size};
    if (size == 0 || (visitor->wants && !visitor->wants(visitor->context, bytes))) {
        return true;
    }
    switch (type->kind) {
    case TYPE_ARRAY: return walk_items(self, type, place->offset, path_length);
    case TYPE_STRUCT:
    case TYPE_UNION: return walk_members(self, type, place->offset, path_length);
    default:
        return visitor->field(visitor->context,
                              &(layout_field){path_length ? self->path : "state", type, bytes,
                                              place->first_bit, place->bit_count});
    }
}

bool layout_walk(const data_type *root, const layout_visitor *visitor) {
    walk self = {.visitor = visitor};
    return walk_member(&self, &(data_member){.type = root}, 0);
}

const data_member *layout_member_at(const layout *type, size_t offset) {
    const data_member *found = NULL;
    for (const data_type *part = type->root; part && offset < part->size;) {
        const data_type *inner = part->item;
        offset %= inner ? inner->size : part->size;
        for (size_t i = 0; !inner && i < part->members.count; i++) {
            const data_member *member = &part->members.items[i];
            if (offset - member->offset < member->type->size) {
                found = member;
                inner = member->type;
                offset -= member->offset;
            }
        }
        part = inner;
    }
    return found;
}

static uint8_t bits_in_byte(uint32_t first_bit, uint32_t bit_count, size_t byte) {
    uint8_t bits = bit_count ? 0 : UINT8_MAX;
    for (size_t bit = byte * 8; bit_count && bit < byte * 8 + 8; bit++) {
        if (bit >= first_bit && bit < first_bit + bit_count) {
            bits |= (uint8_t)(1u << bit % 8);
        }
    }
    return bits;
}

uint8_t layout_field_bits(const layout_field *field, size_t offset) {
    return bits_in_byte(field->first_bit, field->bit_count, offset - field->bytes.start);
}

static void add_untyped(layout *type, size_t offset, size_t size) {
    byte_range *last = type->untyped.count ? &type->untyped.items[type->untyped.count - 1] : NULL;
    if (last && last->end == offset) {
        last->end += size;
    } else {
        *ARRAY_PUSH(&type->untyped) = (byte_range){offset, offset + size};
    }
}

// Nothing tells which member of a union is in use, so its pointers are known only by their looks.
static void survey(layout *type, data_member place, bool in_union) {
    const data_type *part = place.type;
    bool holds_bytes = part->kind == TYPE_ARRAY && part->item->size == 1 && part->size >= 8;
    bool is_wide = part->kind <= TYPE_UNSIGNED && part->size == 8 && !place.bit_count;
    if (!in_union && (part->kind == TYPE_UNION || holds_bytes || is_wide)) {
        add_untyped(type, place.offset, part->size);
    } else if (!in_union && part->kind == TYPE_POINTER) {
        *ARRAY_PUSH(&type->pointers) = place.offset;
    }
    for (size_t i = 0; i < part->count && part->size; i++) {
        survey(type, (data_member){NULL, part->item, place.offset + i * part->item->size, 0, 0},
               in_union);
    }
    for (size_t i = 0; i < part->members.count; i++) {
        data_member member = part->members.items[i];
        member.offset += place.offset;
        survey(type, member, in_union || part->kind == TYPE_UNION);
    }
    size_t size = place.bit_count ? (place.first_bit + place.bit_count + 7) / 8 : part->size;
    for (size_t i = 0; part->kind <= TYPE_POINTER && i < size; i++) {
        type->used_bits[place.offset + i] |= bits_in_byte(place.first_bit, place.bit_count, i);
    }
}

void layout_survey(layout *type) {
    type->used_bits = must_allocate(type->root->size + 1, 1);
    survey(type, (data_member){.type = type->root}, false);
    for (size_t at = 0; at < type->root->size; at++) {
        byte_range *last = type->padded.count ? &type->padded.items[type->padded.count - 1] : NULL;
        if (type->used_bits[at] == UINT8_MAX) {
            continue;
        }
        if (last && at - last->end < PADDING_GAP_BYTES) {
            last->end = at + 1;
        } else {
            *ARRAY_PUSH(&type->padded) = (byte_range){at, at + 1};
        }
    }
}
