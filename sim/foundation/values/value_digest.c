// Walks a value's field table to compute its digest.
#include "values/value_digest.h"

#include <math.h>
#include <retick/inspect.h>
#include <string.h>

uint64_t digest_entity(uint64_t digest, rtk_entity entity) {
    return digest_bytes(digest, &entity, sizeof entity);
}

static uint64_t digest_floats(uint64_t digest, const uint8_t *bytes, size_t size) {
    for (size_t at = 0; at < size; at += sizeof(float)) {
        float value;
        memcpy(&value, bytes + at, sizeof value);
        digest = digest_bytes(digest, &value, isnan(value) ? 0 : sizeof value);
    }
    return digest;
}

static rtk_entity mapped_entity(const entity_map *entities, const void *item) {
    rtk_entity entity;
    memcpy(&entity, item, sizeof entity);
    return entities ? entities->map(entities->context, entity) : entity;
}

static uint64_t digest_item(uint64_t digest, const rtk_field *field, const rtk_items *items,
                            const uint8_t *item, const entity_map *entities) {
    double real;
    switch (items->kind) {
    case RTK_KIND_STRUCT: return digest_mapped_value(digest, field->type, item, entities);
    case RTK_KIND_ENTITY: return digest_entity(digest, mapped_entity(entities, item));
    case RTK_KIND_TEXT:
    case RTK_KIND_DYN_TEXT: {
        rtk_bytes text = rtk_item_text(*items, item);
        return digest_bytes(digest, text.data, text.size);
    }
    case RTK_KIND_OPAQUE: return digest;
    case RTK_KIND_FLOAT:
    case RTK_KIND_VEC2:
    case RTK_KIND_VEC3:
    case RTK_KIND_VEC4:
    case RTK_KIND_QUAT: return digest_floats(digest, item, items->size);
    case RTK_KIND_DOUBLE:
        memcpy(&real, item, sizeof real);
        return digest_bytes(digest, item, isnan(real) ? 0 : sizeof real);
    default: return digest_bytes(digest, item, items->size);
    }
}

static uint64_t sum_entries(const rtk_field *field, const uint8_t *bytes,
                            const entity_map *entities) {
    bool is_map = field->form == RTK_FORM_MAP;
    uint64_t sum = 0;
    for (uint32_t i = rtk_field_extent(field, bytes).count; i-- > 0;) {
        const uint8_t *item = rtk_field_item(field, bytes, i);
        rtk_entity key = mapped_entity(entities, is_map ? rtk_field_key(field, bytes, i) : item);
        uint64_t entry = digest_entity(0, key);
        entry = is_map ? digest_item(entry, field, &field->values, item, entities) : entry;
        sum += key.generation ? entry : 0;
    }
    return sum;
}

static uint64_t digest_field(uint64_t digest, const rtk_field *field, const uint8_t *bytes,
                             const entity_map *entities) {
    if (entities && (field->form == RTK_FORM_MAP || field->form == RTK_FORM_SET) &&
        (field->form == RTK_FORM_MAP ? field->keys : field->values).kind == RTK_KIND_ENTITY) {
        return digest_number(digest, sum_entries(field, bytes, entities));
    }
    rtk_extent extent = rtk_field_extent(field, bytes);
    if (field->form > RTK_FORM_ARRAY) {
        bool is_grid = field->form == RTK_FORM_GRID;
        const uint32_t sides[] = {is_grid ? extent.width : extent.count,
                                  is_grid ? extent.height : 1};
        digest = digest_bytes(digest, sides, sizeof sides);
    }
    for (uint32_t i = 0; i < extent.count; i++) {
        if (field->form == RTK_FORM_MAP) {
            digest =
                digest_item(digest, field, &field->keys, rtk_field_key(field, bytes, i), entities);
        }
        digest =
            digest_item(digest, field, &field->values, rtk_field_item(field, bytes, i), entities);
    }
    return digest;
}

uint64_t digest_value(uint64_t digest, const rtk_type *type, const void *value) {
    return digest_mapped_value(digest, type, value, NULL);
}

uint64_t digest_mapped_value(uint64_t digest, const rtk_type *type, const void *value,
                             const entity_map *entities) {
    if (!type || !type->fields || !value) {
        return digest;
    }
    for (const rtk_field *field = type->fields(type); field->struct_size;
         field = (const rtk_field *)((const char *)field + field->struct_size)) {
        digest = digest_field(digest, field, (const uint8_t *)value + field->offset, entities);
    }
    return digest;
}
