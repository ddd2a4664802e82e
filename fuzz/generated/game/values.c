// Reads values of generated types: their digests, and whether they are valid.
#include "values.h"

#include <retick/inspect.h>

#include <math.h>
#include <string.h>

static uint32_t count_items(const rtk_field *field, const uint8_t *at) {
    uint32_t extent[2] = {field->capacity, 1};
    if (field->form >= RTK_FORM_LIST) {
        memcpy(extent, at, field->form == RTK_FORM_GRID ? sizeof extent : sizeof extent[0]);
    }
    return extent[0] * extent[1];
}

static bool is_real(rtk_kind kind) {
    return kind >= RTK_KIND_FLOAT && kind <= RTK_KIND_QUAT;
}

static uint32_t count_numbers(rtk_items items) {
    return items.kind == RTK_KIND_DOUBLE || !is_real(items.kind) ? 1 : items.size / 4;
}

// The item must be an integer, or hold floats or a double.
static double read_number(rtk_items items, const uint8_t *item, uint32_t index) {
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } number = {0};
    bool is_narrow = is_real(items.kind) && items.kind != RTK_KIND_DOUBLE;
    memcpy(&number, item + index * sizeof(float), is_narrow ? sizeof(float) : items.size);
    if (is_real(items.kind)) {
        return is_narrow ? (double)number.narrow : number.wide;
    }
    uint64_t sign = items.kind == RTK_KIND_INT ? UINT64_C(1) << (8 * items.size - 1) : 0;
    return number.bits & sign ? -(double)((~number.bits & (sign - 1)) + 1) : (double)number.bits;
}

static uint64_t digest_fields(const rtk_type *type, const uint8_t *value, bool with_blended);

static uint64_t digest_item(const rtk_field *field, rtk_items items, const uint8_t *item,
                            bool with_blended) {
    if (items.kind == RTK_KIND_STRUCT) {
        return digest_fields(field->type, item, with_blended);
    }
    uint64_t digest = 0;
    for (uint32_t i = 0; is_real(items.kind) && with_blended && i < count_numbers(items); i++) {
        double number = read_number(items, item, i);
        uint64_t bits;
        memcpy(&bits, &number, sizeof bits);
        digest = mix(digest, isnan(number) ? 1 : bits);
    }
    if (items.kind == RTK_KIND_DYN_TEXT) {
        item = (const uint8_t *)rtk_dyn_text_get((const rtk_dyn_text *)item);
        items.kind = RTK_KIND_TEXT;
    }
    size_t size = items.kind == RTK_KIND_TEXT ? strlen((const char *)item) : items.size;
    for (size_t i = 0; !is_real(items.kind) && i < size; i++) {
        digest = digest * 257 + item[i] + 1;
    }
    return digest;
}

// Only a dynamic container is read through the runtime.
static uint64_t digest_entry(const rtk_field *field, const uint8_t *at, uint32_t index,
                             bool with_blended) {
    bool is_dynamic = rtk_is_dynamic(field);
    const uint8_t *item = is_dynamic
                              ? rtk_field_item(field, at, index)
                              : at + field->values.offset + (size_t)index * field->values.size;
    uint64_t digest = digest_item(field, field->values, item, with_blended);
    if (field->form == RTK_FORM_MAP) {
        item = is_dynamic ? rtk_field_key(field, at, index)
                          : at + field->keys.offset + (size_t)index * field->keys.size;
        digest = mix(digest, digest_item(field, field->keys, item, with_blended));
    }
    return digest;
}

uint64_t value_digest_entry(const rtk_field *field, const void *at, uint32_t index) {
    return digest_entry(field, at, index, true);
}

static uint64_t digest_fields(const rtk_type *type, const uint8_t *value, bool with_blended) {
    uint64_t digest = 0;
    for (const rtk_field *field = type->size ? type->fields(type) : NULL;
         field && field->struct_size; field++) {
        const uint8_t *at = value + field->offset;
        bool is_counted =
            with_blended || field->form >= RTK_FORM_LIST || field->flags & RTK_NO_BLEND;
        digest = mix(digest, count_items(field, at));
        for (uint32_t i = 0; i < count_items(field, at); i++) {
            digest = mix(digest, digest_entry(field, at, i, is_counted));
        }
    }
    return digest;
}

uint64_t value_digest(const rtk_type *type, const void *value) {
    return digest_fields(type, value, true);
}

uint64_t value_digest_unblended(const rtk_type *type, const void *value) {
    return digest_fields(type, value, false);
}

static bool is_valid_item(const rtk_field *field, const uint8_t *item) {
    rtk_items items = field->values;
    bool is_number =
        is_real(items.kind) || items.kind == RTK_KIND_INT || items.kind == RTK_KIND_UINT;
    for (uint32_t i = 0; is_number && i < count_numbers(items); i++) {
        double number = read_number(items, item, i);
        if (!isfinite(number) ||
            (field->min < field->max && (number < field->min || number > field->max))) {
            return false;
        }
    }
    return items.kind == RTK_KIND_STRUCT ? !value_find_invalid(field->type, item)
           : items.kind == RTK_KIND_TEXT ? memchr(item, 0, items.size) != NULL
                                         : items.kind != RTK_KIND_BOOL || *item <= 1;
}

const rtk_field *value_find_invalid(const rtk_type *type, const void *value) {
    for (const rtk_field *field = type->size ? type->fields(type) : NULL;
         field && field->struct_size; field++) {
        const uint8_t *at = (const uint8_t *)value + field->offset;
        for (size_t i = 0; i < count_items(field, at); i++) {
            if (i >= field->capacity ||
                !is_valid_item(field, at + field->values.offset + i * field->values.size)) {
                return field;
            }
        }
    }
    return NULL;
}
