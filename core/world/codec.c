// Encoding values to their canonical bytes, and back.
#include "world/codec.h"

#include "world/dyn_codec.h"
#include "world/items.h"
#include "world/quantize.h"
#include "world/wide.h"

#define FLOAT_INFINITY UINT32_C(0x7f800000)
#define FLOAT_NAN UINT32_C(0x7fc00000)
#define DOUBLE_INFINITY UINT64_C(0x7ff0000000000000)
#define DOUBLE_NAN UINT64_C(0x7ff8000000000000)

bool rt_may_hold_nan(const uint8_t *bytes, size_t size) {
#if RT_MAY_HAVE_AVX2
    if (size >= 32 && rt_has_avx2()) {
        return rt_may_hold_nan_avx2(bytes, size);
    }
#endif
    uint32_t overflow = 0;
    for (size_t at = 0; at < size; at += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, bytes + at, sizeof word);
        overflow |= (word & INT32_MAX) + (INT32_MAX - FLOAT_INFINITY);
    }
    return overflow >> 31;
}

// Some integers look like a NaN too, which only sends them down the slow path, with the same
// result.
bool rt_encoded_in_place(const rt_type *type, const void *values, size_t count) {
    return type->flat && !(type->has_float && rt_may_hold_nan(values, count * type->size));
}

// The size of the numbers that an item of a plain kind is made of.
static uint32_t word_size(rtk_items items) {
    bool whole = items.kind == RTK_KIND_INT || items.kind == RTK_KIND_UINT ||
                 items.kind == RTK_KIND_BOOL || items.kind == RTK_KIND_DOUBLE ||
                 items.kind == RTK_KIND_RANDOM;
    return whole ? items.size : 4;
}

uint64_t rt_canonical_word(rtk_kind kind, uint64_t word) {
    if (kind == RTK_KIND_BOOL) {
        return word != 0;
    }
    if (kind == RTK_KIND_DOUBLE) {
        return (word & INT64_MAX) > DOUBLE_INFINITY ? DOUBLE_NAN : word;
    }
    return rt_float_count(kind) && (word & INT32_MAX) > FLOAT_INFINITY ? FLOAT_NAN : word;
}

static void encode_items(rtk_items items, const rt_type *nested, const uint8_t *at, uint32_t count,
                         rt_buffer *out) {
    const uint8_t *end = at + (size_t)count * items.size;
    if (nested) {
        rt_encode(nested, at, count, out);
    } else if (items.kind == RTK_KIND_TEXT) {
        for (; at < end; at += items.size) {
            size_t length = rt_text_length(at, items.size);
            rt_put_varint(out, length);
            rt_put_bytes(out, at, length);
        }
    } else if (items.kind != RTK_KIND_OPAQUE) {
        for (uint32_t size = word_size(items); at < end; at += size) {
            rt_put_uint(out, rt_canonical_word(items.kind, rt_load_uint(at, size)), size);
        }
    }
}

static bool is_packed(const rtk_field *field) {
    return field->bits || field->flags & RTK_VARINT;
}

// Signed integers zigzag, so that small negative ones stay short.
static void encode_packed(const rtk_field *field, const uint8_t *at, uint32_t count,
                          rt_buffer *out) {
    uint32_t size = word_size(field->values);
    for (const uint8_t *end = at + (size_t)count * field->values.size; at < end; at += size) {
        uint64_t word = rt_load_uint(at, size);
        if (field->bits) {
            rt_put_uint(out, rt_quantize(field, *(const float *)(const void *)at),
                        (field->bits + 7) / 8);
        } else if (field->values.kind == RTK_KIND_INT) {
            uint64_t all = UINT64_MAX >> (64 - 8 * size);
            rt_put_varint(out, (word << 1 ^ (word > all / 2 ? all : 0)) & all);
        } else {
            rt_put_varint(out, word);
        }
    }
}

void rt_encode_items(const rtk_field *field, const rt_type *nested, const uint8_t *items,
                     uint32_t count, rt_buffer *out) {
    if (is_packed(field)) {
        encode_packed(field, items, count, out);
    } else {
        encode_items(field->values, nested, items, count, out);
    }
}

uint32_t rt_encode_extent(const rtk_field *field, const uint8_t *at, rt_buffer *out) {
    if (field->form <= RTK_FORM_ARRAY) {
        return field->capacity;
    }
    rtk_extent extent = rtk_field_extent(field, at);
    rt_put_varint(out, field->form == RTK_FORM_GRID ? extent.width : extent.count);
    if (field->form == RTK_FORM_GRID) {
        rt_put_varint(out, extent.height);
    } else if (field->form == RTK_FORM_MAP) {
        encode_items(field->keys, NULL, at + field->keys.offset, extent.count, out);
    }
    return extent.count;
}

void rt_encode_field(const rt_type *type, uint32_t index, const void *value, rt_buffer *out) {
    const rtk_field *field = &type->info.fields[index];
    if (type->has_dynamic && rt_holds_dynamic(field, type->nested[index])) {
        rt_encode_field_change(type, index, NULL, value, out);
        return;
    }
    const uint8_t *at = (const uint8_t *)value + field->offset;
    rt_encode_items(field, type->nested[index], at + field->values.offset,
                    rt_encode_extent(field, at, out), out);
}

void rt_encode(const rt_type *type, const void *values, size_t count, rt_buffer *out) {
    if (rt_encoded_in_place(type, values, count)) {
        rt_put_bytes(out, values, count * type->size);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        for (uint32_t field = 0; field < type->info.field_count; field++) {
            rt_encode_field(type, field, (const uint8_t *)values + i * type->size, out);
        }
    }
}

static void decode_text(rt_reader *in, uint8_t *text, uint32_t size) {
    uint32_t length = rt_get_below(in, size);
    const uint8_t *bytes = rt_get_bytes(in, length);
    if (bytes && length) {
        in->failed |= memchr(bytes, 0, length) != NULL;
        memcpy(text, bytes, length);
    }
}

static void decode_items(rtk_items items, const rt_type *nested, uint8_t *at, uint32_t count,
                         rt_reader *in) {
    uint32_t step = nested || items.kind == RTK_KIND_TEXT ? items.size : word_size(items);
    for (uint8_t *end = at + (size_t)count * items.size; at < end && !in->failed; at += step) {
        if (nested) {
            rt_decode(nested, in, at);
        } else if (items.kind == RTK_KIND_TEXT) {
            decode_text(in, at, items.size);
        } else {
            uint64_t word = rt_get_uint(in, step);
            in->failed |= items.kind == RTK_KIND_BOOL && word > 1;
            rt_store_uint(at, rt_canonical_word(items.kind, word), step);
        }
    }
}

static void decode_packed(const rtk_field *field, uint8_t *at, uint32_t count, rt_reader *in) {
    uint32_t size = word_size(field->values);
    for (uint8_t *end = at + (size_t)count * field->values.size; at < end; at += size) {
        if (field->bits) {
            float value = rt_dequantize(field, (uint32_t)rt_get_uint(in, (field->bits + 7) / 8));
            memcpy(at, &value, sizeof value);
            continue;
        }
        uint64_t word = rt_get_varint(in);
        in->failed |= size < 8 && word >> 8 * size;
        rt_store_uint(at, field->values.kind == RTK_KIND_INT ? word >> 1 ^ (0 - (word & 1)) : word,
                      size);
    }
}

void rt_decode_items(const rtk_field *field, const rt_type *nested, uint8_t *items, uint32_t count,
                     rt_reader *in) {
    if (is_packed(field)) {
        decode_packed(field, items, count, in);
    } else {
        decode_items(field->values, nested, items, count, in);
    }
}

uint32_t rt_decode_extent(const rtk_field *field, rt_reader *in, uint8_t *at) {
    if (field->form == RTK_FORM_GRID) {
        uint32_t width = rt_get_below(in, (uint64_t)UINT32_MAX + 1);
        uint64_t max_height = width ? field->capacity / width : UINT32_MAX;
        rt_store_uint(at, width, 4);
        rt_store_uint(at + 4, rt_get_below(in, max_height + 1), 4);
    } else if (field->form > RTK_FORM_ARRAY) {
        rt_store_uint(at, rt_get_below(in, (uint64_t)field->capacity + 1), 4);
    }
    uint32_t count = rt_item_count(field, at);
    if (field->form == RTK_FORM_MAP) {
        decode_items(field->keys, NULL, at + field->keys.offset, count, in);
    }
    return count;
}

void rt_decode_field(const rt_type *type, uint32_t index, rt_reader *in, void *value) {
    const rtk_field *field = &type->info.fields[index];
    uint8_t *at = memset((uint8_t *)value + field->offset, 0, field->size);
    if (type->has_dynamic && rt_holds_dynamic(field, type->nested[index])) {
        in->failed = true;
        return;
    }
    rt_decode_items(field, type->nested[index], at + field->values.offset,
                    rt_decode_extent(field, in, at), in);
}

void rt_decode(const rt_type *type, rt_reader *in, void *value) {
    if (type->size == 0) {
        return;
    }
    if (type->flat && in->left >= type->size) {
        memcpy(value, rt_get_bytes(in, type->size), type->size);
        return;
    }
    memset(value, 0, type->size);
    for (uint32_t i = 0; i < type->info.field_count; i++) {
        rt_decode_field(type, i, in, value);
    }
}
