// Hashes saves and lists their fields for the runtime, by the state's type or else by offset.
#include "game/adapter_internal.h"
#include "game/field_list.h"
#include "game/saves.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum {
    VALUE_TEXT_BYTES = 240
};

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static size_t typed_bytes(const adapter_copy *copy) {
    return copy->layout ? copy->layout->root->size : 0;
}

static uint64_t hash_save(void *context, uint32_t tick, rtk_bytes save) {
    adapter_copy *copy = context;
    if (copy->tracker) {
        return 0;
    }
    save_canonical(copy, tick, save, &copy->compared);
    return XXH3_64bits(copy->compared.data, copy->compared.size);
}

// Lists one save, or the differences of two.
typedef struct listing {
    const adapter_copy *copy;
    size_t sides;
    byte_buffer shown[2];
    byte_buffer compared[2]; // of one save, the bits that aren't masked
    bool (*each)(void *context, const rtk_difference *difference);
    void *context;
    bool has_listed;
} listing;

static uint64_t read_bits(const layout_field *field, const uint8_t *save) {
    uint32_t count = field->bit_count ? field->bit_count : (uint32_t)field->type->size * 8;
    uint64_t bits = 0;
    for (uint32_t i = 0; i < 64; i++) {
        uint32_t bit = field->first_bit + (i < count ? i : count - 1);
        if (i < count || field->type->kind == TYPE_SIGNED) {
            bits |= (uint64_t)(save[field->bytes.start + bit / 8] >> bit % 8 & 1) << i;
        }
    }
    return bits;
}

static rtk_scalar read_value(const adapter_copy *copy, const layout_field *field, byte_buffer save,
                             char text[VALUE_TEXT_BYTES]) {
    const data_type *type = field->type;
    if (field->bytes.end > save.size) {
        return (rtk_scalar){0};
    }
    rtk_scalar value = field_scalar(type, read_bits(field, save.data));
    if (type->kind == TYPE_FLOAT) {
        return value;
    }
    if (is_pointer_token(value.bits)) {
        pointer_token_text(copy, value.bits, text, VALUE_TEXT_BYTES);
        value.text = text;
    } else if (type->kind == TYPE_POINTER) {
        snprintf(text, VALUE_TEXT_BYTES, value.bits ? "0x%lx" : "null", value.bits);
        value.text = text;
    }
    value.text_size = value.text ? strlen(value.text) : 0;
    return value;
}

static bool may_be_listed(void *context, byte_range bytes) {
    const listing *list = context;
    size_t left = smaller(bytes.end, list->compared[0].size);
    size_t right = smaller(bytes.end, list->compared[1].size);
    if (left <= bytes.start && right <= bytes.start) {
        return false;
    }
    return list->sides == 1 || left != right ||
           memcmp(list->compared[0].data + bytes.start, list->compared[1].data + bytes.start,
                  left - bytes.start) != 0;
}

// A field of one save is listed if none of it is masked, and one of two if it differs.
static bool is_listed(const listing *list, const layout_field *field) {
    const byte_buffer *saves = list->compared;
    bool in_left = field->bytes.end <= saves[0].size, in_right = field->bytes.end <= saves[1].size;
    if (list->sides == 2 && in_left != in_right) {
        return true;
    }
    for (size_t at = field->bytes.start; in_left && at < field->bytes.end; at++) {
        int other = list->sides == 2 ? saves[1].data[at] : UINT8_MAX;
        if ((saves[0].data[at] ^ other) & layout_field_bits(field, at)) {
            return list->sides == 2;
        }
    }
    return in_left && list->sides == 1;
}

static bool list_field(void *context, const layout_field *field) {
    listing *list = context;
    char texts[2][VALUE_TEXT_BYTES];
    if (!is_listed(list, field)) {
        return true;
    }
    list->has_listed = true;
    return list->each(list->context,
                      &(rtk_difference){
                          .field = field->path,
                          .left = read_value(list->copy, field, list->shown[0], texts[0]),
                          .right = read_value(list->copy, field, list->shown[1], texts[1]),
                      });
}

static bool has_token_at(byte_buffer save, size_t at) {
    return at + sizeof(uint64_t) <= save.size && is_pointer_token(word_at(save.data + at));
}

static void list_bytes(listing *list, size_t at) {
    static const data_type byte = {.kind = TYPE_UNSIGNED, .size = 1};
    static const data_type pointer = {.kind = TYPE_POINTER, .size = sizeof(uint64_t)};
    while (at < list->compared[0].size || at < list->compared[1].size) {
        bool is_pointer = has_token_at(list->shown[0], at) || has_token_at(list->shown[1], at);
        char path[FIELD_PATH_BYTES];
        layout_field field = {.path = path, .type = is_pointer ? &pointer : &byte};
        field.bytes = (byte_range){at, at + field.type->size};
        if (may_be_listed(list, field.bytes)) {
            snprintf(path, sizeof path, "bytes[%zu]", at);
            if (!list_field(list, &field)) {
                return;
            }
        }
        at = field.bytes.end;
    }
}

static bool list_saves(void *context, uint32_t tick, const rtk_bytes *saves, size_t count,
                       bool (*each)(void *context, const rtk_difference *difference),
                       void *each_context) {
    const adapter_copy *copy = context;
    listing list = {.copy = copy, .sides = count, .each = each, .context = each_context};
    for (size_t i = 0; i < count; i++) {
        save_portable(copy, saves[i], &list.shown[i]);
        save_canonical(copy, tick, saves[i], &list.compared[i]);
    }
    if (count == 1) {
        byte_buffer *shown_bits = &list.compared[0];
        byte_buffer_resize(shown_bits, saves[0].size);
        memset(shown_bits->data, UINT8_MAX, shown_bits->size);
        shown_bits->size = mask_apply(copy->lists_masked ? &(mask){0} : &copy->ignored, tick,
                                      shown_bits->data, shown_bits->size);
    }
    if (!copy->layout ||
        layout_walk(copy->layout->root, &(layout_visitor){may_be_listed, list_field, &list})) {
        list_bytes(&list, typed_bytes(copy));
    }
    for (size_t i = 0; i < count; i++) {
        free(list.shown[i].data);
        free(list.compared[i].data);
    }
    return list.has_listed;
}

void adapter_each_field(const rtk_world *world,
                        bool (*each)(void *context, const rtk_difference *field), void *context) {
    adapter_copy *copy = rtk_world_adapter_instance(world);
    if (copy) {
        copy->lists_masked = true;
    }
    rtk_world_each_field(world, each, context);
    if (copy) {
        copy->lists_masked = false;
    }
}

const rtk_save_reader save_reader = {sizeof save_reader, hash_save, list_saves, loads_compare,
                                     NULL};
