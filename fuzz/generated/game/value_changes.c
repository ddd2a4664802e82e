// Makes random changes to values of generated types, with a bias toward extreme values.
#include "values.h"

#include <float.h>
#include <math.h>
#include <string.h>

static void sample_integer(const rtk_field *field, rtk_items items, uint8_t *item,
                           const value_source *source) {
    rtk_random *random = source->random;
    uint64_t top = UINT64_C(1) << (8 * items.size - 1);
    uint64_t any = rtk_random_bits(random) >> rtk_random_below(random, 64);
    const uint64_t choices[] = {0, 1, 2, 3, 127, 128, top - 1, top, UINT64_MAX, any, any, ~any};
    uint64_t bits = PICK(random, choices);
    if (field->min < field->max && source->is_sent) {
        bits = (uint64_t)(int64_t)field->min + bits % (uint64_t)(field->max - field->min + 1);
    }
    memcpy(item, &bits, items.size);
}

static double sample_real(const rtk_field *field, const value_source *source) {
    static const double extremes[] = {0,        -0.0,      FLT_MIN / 4, FLT_MAX, -FLT_MAX,
                                      1e9,      -0x1p31,   0x1p31,      500,     -500,
                                      INFINITY, -INFINITY, (double)NAN};
    rtk_random *random = source->random;
    double number = one_in(random, 8) ? PICK(random, extremes)
                                      : ((double)rtk_random_below(random, 49) - 24) / 6;
    if (!source->is_sent) {
        return number;
    }
    number = isfinite(number) ? number : 0;
    return field->min >= field->max ? number : fmin(fmax(number, field->min), field->max);
}

void value_sample_item(const rtk_field *field, rtk_items items, uint8_t *item,
                       const value_source *source) {
    static const char *const texts[] = {
        "", "a", "ab", "b", "sixsix", "\xc3\xa9", "\xf0\x9f\x8e\xb2"};
    rtk_random *random = source->random;
    switch (items.kind) {
    case RTK_KIND_BOOL: *item = one_in(random, 2); break;
    case RTK_KIND_INT:
    case RTK_KIND_UINT: sample_integer(field, items, item, source); break;
    case RTK_KIND_DOUBLE: memcpy(item, &(double){sample_real(field, source)}, items.size); break;
    case RTK_KIND_TEXT: rtk_text_format((char *)item, items.size, "%s", PICK(random, texts)); break;
    case RTK_KIND_DYN_TEXT: {
        rtk_dyn_text *text = (rtk_dyn_text *)item;
        int width = one_in(random, 8) ? 60 : 0;
        bool appends = text->length < 80 && one_in(random, 2);
        rtk_dyn_format_(source->heap, text, appends, "%*s", width, PICK(random, texts));
        break;
    }
    case RTK_KIND_RANDOM: rtk_random_bits((rtk_random *)item); break;
    case RTK_KIND_STRUCT:
        if (field->type) {
            value_change(field->type, item, source);
        }
        break;
    case RTK_KIND_PLAYER:
        ((rtk_player *)item)->number = rtk_random_below(random, design.max_players + 1);
        break;
    case RTK_KIND_ENTITY: {
        uint32_t index = rtk_random_below(random, source->entity_count + 1);
        *(rtk_entity *)item =
            index < source->entity_count ? source->entities[index] : (rtk_entity){0};
        break;
    }
    default:
        for (uint32_t at = 0; at < items.size; at += sizeof(float)) {
            memcpy(item + at, &(float){(float)sample_real(field, source)}, sizeof(float));
        }
    }
}

// ---- Containers. The macros of <retick/containers.h> need C types, so this calls what they call.

rtk_key_ value_key(rtk_items keys, const uint8_t *item) {
    uint64_t bits = 0, sign = UINT64_C(1) << (8 * keys.size - 1) % 64;
    memcpy(&bits, item, keys.size < sizeof bits ? keys.size : sizeof bits);
    switch (keys.kind) {
    case RTK_KIND_INT: return rtk_int_key_((int64_t)((bits ^ sign) - sign));
    case RTK_KIND_UINT: return rtk_uint_key_(bits);
    case RTK_KIND_PLAYER: return rtk_player_key_(*(const rtk_player *)item);
    case RTK_KIND_ENTITY: return rtk_entity_key_(*(const rtk_entity *)item);
    default: return rtk_text_key_((const char *)item);
    }
}

static int32_t find_by_scan(uint32_t count, const uint8_t *keys, rtk_items items,
                            const uint8_t *wanted) {
    for (uint32_t i = 0; i < count; i++) {
        const uint8_t *key = keys + (size_t)i * items.size;
        if (items.kind == RTK_KIND_TEXT ? strcmp((const char *)key, (const char *)wanted) == 0
                                        : memcmp(key, wanted, items.size) == 0) {
            return (int32_t)i;
        }
    }
    return -1;
}

static bool change_keys(const rtk_field *field, uint8_t *at, const value_source *source) {
    bool is_map = field->form == RTK_FORM_MAP;
    rtk_items items = is_map ? field->keys : field->values;
    uint32_t *count = (uint32_t *)at, before = *count;
    uint8_t *keys = at + items.offset, *values = is_map ? at + field->values.offset : NULL;
    size_t value_size = is_map ? field->values.size : 0;
    _Alignas(8) uint8_t item[sizeof(rtk_entity)] = {0};
    bool removes = before && one_in(source->random, 3);
    if (removes) {
        memcpy(item, keys + (size_t)rtk_random_below(source->random, before) * items.size,
               items.size);
    } else {
        value_sample_item(&(rtk_field){0}, items, item, source);
    }
    rtk_key_ key = value_key(items, item);
    int32_t index = find_by_scan(before, keys, items, item);
    bool holds =
        index == rtk_keys_find_(before, keys, field->capacity, items.size, items.kind, key);
    if (removes) {
        return holds &&
               rtk_keys_remove_(count, keys, field->capacity, items.size, items.kind, values,
                                value_size, key) &&
               *count == before - 1 && find_by_scan(*count, keys, items, item) < 0;
    }
    int32_t added = rtk_keys_add_(count, keys, field->capacity, items.size, items.kind, values,
                                  value_size, key);
    if (is_map && added >= 0) {
        value_sample_item(field, field->values, values + (size_t)added * value_size, source);
    }
    return holds && added == find_by_scan(*count, keys, items, item) &&
           *count == before + (index < 0 && before < field->capacity);
}

static bool change_list(const rtk_field *field, uint8_t *at, const value_source *source) {
    uint32_t *count = (uint32_t *)at, before = *count;
    uint8_t *items = at + field->values.offset;
    size_t size = field->values.size;
    uint32_t index = rtk_random_below(source->random, before + 2);
    if (one_in(source->random, 3)) {
        return rtk_list_remove_(count, items, field->capacity, size, index) == (index < before) &&
               *count == before - (index < before);
    }
    bool has_room = before < field->capacity;
    if (has_room) {
        value_sample_item(field, field->values, memset(items + before * size, 0, size), source);
    }
    bool fits = has_room && index <= before;
    return rtk_list_insert_(count, items, field->capacity, size, index, has_room) == fits &&
           *count == before + fits;
}

static bool change_grid(const rtk_field *field, uint8_t *at, const value_source *source) {
    uint32_t *extent = (uint32_t *)at;
    uint8_t *cells = at + field->values.offset;
    uint32_t count = extent[0] * extent[1];
    if (count && !one_in(source->random, 3)) {
        size_t index = rtk_random_below(source->random, count);
        value_sample_item(field, field->values, cells + index * field->values.size, source);
        return true;
    }
    uint32_t side_limit = source->is_sent ? field->capacity + 1 : 4;
    uint32_t width = rtk_random_below(source->random, side_limit);
    uint32_t height = rtk_random_below(source->random, side_limit);
    return rtk_grid_resize_(&extent[0], &extent[1], cells, field->capacity, field->values.size,
                            width, height) == (width * height <= field->capacity);
}

bool value_change(const rtk_type *type, void *value, const value_source *source) {
    const rtk_field *field = NULL;
    uint32_t seen = 0;
    for (const rtk_field *each = type->size ? type->fields(type) : NULL; each && each->struct_size;
         each++) {
        field = one_in(source->random, ++seen) ? each : field;
    }
    if (!field) {
        return true;
    }
    uint8_t *at = (uint8_t *)value + field->offset;
    if (rtk_is_dynamic(field)) {
        return value_change_dynamic(field, at, source);
    }
    switch (field->form) {
    case RTK_FORM_LIST: return change_list(field, at, source);
    case RTK_FORM_GRID: return change_grid(field, at, source);
    case RTK_FORM_SET:
    case RTK_FORM_MAP: return change_keys(field, at, source);
    default:
        at += (size_t)rtk_random_below(source->random, field->capacity) * field->values.size;
        value_sample_item(field, field->values, at, source);
        return true;
    }
}

rtk_value value_sample(const rtk_type *type, value_buffer *buffer, const value_source *source) {
    if (!type->size || one_in(source->random, 5)) {
        return (rtk_value){type, NULL};
    }
    rtk_set_defaults(type, buffer->bytes);
    for (uint32_t left = 1 + rtk_random_below(source->random, 6); left > 0; left--) {
        value_change(type, buffer->bytes, source);
    }
    return (rtk_value){type, buffer->bytes};
}
