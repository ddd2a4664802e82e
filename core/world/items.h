// The one way to a field's items, whatever its form: single, an array, or a fixed or dynamic
// container. `at` is always the field's own address.
#ifndef RETICK_WORLD_ITEMS_H
#define RETICK_WORLD_ITEMS_H

#include "world/type.h"

// Items that lie evenly spaced, from some index on. A set's keys are its values.
typedef struct rt_span {
    const uint8_t *keys, *values;
    uint32_t key_stride, value_stride;
    uint32_t count;
} rt_span;

rt_span rt_dynamic_span(const rtk_field *field, const void *at, uint32_t index);

// The index must be below rt_item_count.
static inline rt_span rt_span_at(const rtk_field *field, const void *at, uint32_t index) {
    if (rtk_is_dynamic(field)) {
        return rt_dynamic_span(field, at, index);
    }
    rtk_items keys = field->form == RTK_FORM_MAP ? field->keys : field->values;
    return (rt_span){(const uint8_t *)at + keys.offset + (size_t)index * keys.size,
                     (const uint8_t *)at + field->values.offset +
                         (size_t)index * field->values.size,
                     keys.size, field->values.size, field->capacity - index};
}

// What the macros of <retick/dynamic.h> pass for a container that this field describes.
uint64_t rt_layout_of(const rtk_field *field);
// Describes dynamic text as a list of bytes.
const rtk_field *rt_text_field(void);

// Whether a field is, or has within it, a dynamic container or dynamic text.
static inline bool rt_holds_dynamic(const rtk_field *field, const rt_type *nested) {
    return rtk_is_dynamic(field) || field->values.kind == RTK_KIND_DYN_TEXT ||
           (nested && nested->has_dynamic);
}

#endif
