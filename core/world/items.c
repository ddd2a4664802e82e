// Finds a field's items, for the runtime and for tools, and makes copies of values for tools.
#include "world/items.h"

#include "world/bytes.h"
#include "world/dyn_drafts.h"

// In a copy that rtk_value_copy made, a handle has the distance to its keys in place of a head, its
// count in place of a version, and the inverse of their check word. The values follow the keys.
static bool is_detached(rtk_contents_ contents) {
    return contents.check == (uint32_t)~rt_check_word(contents.head, contents.version);
}

uint64_t rt_layout_of(const rtk_field *field) {
    rtk_items keys = field->form == RTK_FORM_SET ? field->values : field->keys;
    return RTK_DYN_LAYOUT_(field->form, keys.kind, keys.size, field->values.size);
}

const rtk_field *rt_text_field(void) {
    static const rtk_field text = {.struct_size = sizeof text,
                                   .name = "text",
                                   .size = sizeof(rtk_dyn_text),
                                   .form = RTK_FORM_LIST,
                                   .values = {RTK_KIND_UINT, 0, 1}};
    return &text;
}

static uint32_t dynamic_count(const rtk_field *field, const void *at) {
    rtk_contents_ given = rt_load_handle(at).contents;
    rt_contents contents = rt_contents_of(at);
    return is_detached(given)                                               ? given.version
           : contents.count && contents.head->layout == rt_layout_of(field) ? contents.count
                                                                            : 0;
}

uint32_t rt_item_count(const rtk_field *field, const void *at) {
    if (field->form == RTK_FORM_SINGLE || field->form == RTK_FORM_ARRAY) {
        return field->capacity;
    }
    if (rtk_is_dynamic(field)) {
        return dynamic_count(field, at);
    }
    uint64_t claimed = rt_load_uint(at, 4);
    if (field->form == RTK_FORM_GRID) {
        claimed *= rt_load_uint((const uint8_t *)at + 4, 4);
        return claimed <= field->capacity ? (uint32_t)claimed : 0;
    }
    return claimed < field->capacity ? (uint32_t)claimed : field->capacity;
}

rt_span rt_dynamic_span(const rtk_field *field, const void *at, uint32_t index) {
    rtk_contents_ given = rt_load_handle(at).contents;
    if (is_detached(given)) {
        const uint8_t *keys = (const uint8_t *)at + (uintptr_t)given.head;
        const uint8_t *value = keys + rt_aligned((size_t)given.version * field->keys.size) +
                               (size_t)index * field->values.size;
        return (rt_span){field->keys.size ? keys + (size_t)index * field->keys.size : value, value,
                         field->keys.size ? field->keys.size : field->values.size,
                         field->values.size, given.version - index};
    }
    rt_contents contents = rt_contents_of(at);
    const rt_head *head = contents.head;
    if (index >= contents.count) {
        return (rt_span){0};
    }
    uint32_t place = index;
    const rt_block *leaf = rt_leaf_at(head, &place);
    const uint8_t *entry = leaf->entries + (size_t)place * head->stride;
    uint32_t run = leaf->count - place, left = contents.count - index;
    return (rt_span){entry, entry + head->item_offset, head->stride, head->stride,
                     run < left ? run : left};
}

// A grid with no cells keeps its other side, which a game can read. One that claims more cells than
// it has is empty.
rtk_extent rtk_field_extent(const rtk_field *field, const void *at) {
    rtk_extent extent = {.count = rt_item_count(field, at)};
    if (field->form == RTK_FORM_GRID) {
        uint64_t width = rt_load_uint(at, 4), height = rt_load_uint((const uint8_t *)at + 4, 4);
        extent.width = width * height == extent.count ? (uint32_t)width : 0;
        extent.height = width * height == extent.count ? (uint32_t)height : 0;
    }
    return extent;
}

const void *rtk_field_item(const rtk_field *field, const void *at, uint32_t index) {
    return index < rt_item_count(field, at) ? rt_span_at(field, at, index).values : NULL;
}

const void *rtk_field_key(const rtk_field *field, const void *at, uint32_t index) {
    return rt_is_keyed(field->form) && index < rt_item_count(field, at)
               ? rt_span_at(field, at, index).keys
               : NULL;
}

rtk_bytes rtk_item_text(rtk_items items, const void *item) {
    if (items.kind != RTK_KIND_DYN_TEXT) {
        return (rtk_bytes){item, rt_text_length(item, items.size)};
    }
    uint32_t length = dynamic_count(rt_text_field(), item);
    const uint8_t *bytes = length == 0 ? NULL
                           : is_detached(rt_load_handle(item).contents)
                               ? rt_dynamic_span(rt_text_field(), item, 0).values
                               : rt_flat_items(rt_contents_of(item));
    return bytes ? (rtk_bytes){bytes, length} : (rtk_bytes){(const uint8_t *)"", 0};
}

// ---- Copies for tools. They need no game, so they read the tables as they were declared.

typedef struct copier {
    uint8_t *to;
    size_t capacity, size;
} copier;

static bool has_dynamic(const rtk_type *type);

static bool has_dynamic_items(const rtk_field *field) {
    return field->values.kind == RTK_KIND_DYN_TEXT ||
           (field->values.kind == RTK_KIND_STRUCT && has_dynamic(field->type));
}

static bool has_dynamic(const rtk_type *type) {
    rtk_field field;
    for (uint32_t i = 0; rt_read_field(type, i, &field); i++) {
        if (rtk_is_dynamic(&field) || has_dynamic_items(&field)) {
            return true;
        }
    }
    return false;
}

static void put(copier *self, size_t place, const void *bytes, size_t size) {
    if (size && self->size <= self->capacity) {
        memcpy(self->to + place, bytes, size);
    }
}

// Returns where the values went.
static size_t detach(copier *self, const rtk_field *field, const uint8_t *at, size_t place) {
    uint32_t count = rt_item_count(field, at);
    size_t keys = rt_aligned(self->size);
    size_t values = keys + rt_aligned((size_t)count * field->keys.size);
    self->size = values + (size_t)count * field->values.size;
    uintptr_t distance = keys - place;
    rtk_contents_ contents = {.version = count};
    memcpy(&contents.head, &distance, sizeof distance);
    contents.check = ~rt_check_word(contents.head, count);
    put(self, place + offsetof(rtk_handle_, contents), &contents, sizeof contents);
    for (size_t index = 0; index < count && self->size <= self->capacity;) {
        rt_span span = rt_dynamic_span(field, at, (uint32_t)index);
        for (size_t i = 0; i < span.count; i++, index++) {
            put(self, keys + index * field->keys.size, span.keys + i * span.key_stride,
                field->keys.size);
            put(self, values + index * field->values.size, span.values + i * span.value_stride,
                field->values.size);
        }
    }
    return values;
}

static void detach_fields(copier *self, const rtk_type *type, const uint8_t *value, size_t place) {
    rtk_field field;
    for (uint32_t i = 0; rt_read_field(type, i, &field); i++) {
        const uint8_t *at = value + field.offset;
        size_t items = rtk_is_dynamic(&field) ? detach(self, &field, at, place + field.offset)
                                              : place + field.offset + field.values.offset;
        uint32_t count = has_dynamic_items(&field) ? rt_item_count(&field, at) : 0;
        for (uint32_t index = 0; index < count; index++, items += field.values.size) {
            const uint8_t *item = rt_span_at(&field, at, index).values;
            if (field.values.kind == RTK_KIND_STRUCT) {
                detach_fields(self, field.type, item, items);
            } else {
                detach(self, rt_text_field(), item, items);
            }
        }
    }
}

size_t rtk_value_copy(const rtk_type *type, const void *value, void *to, size_t capacity) {
    copier self = {to, capacity, type->size};
    put(&self, 0, value, type->size);
    detach_fields(&self, type, value, 0);
    return self.size;
}
