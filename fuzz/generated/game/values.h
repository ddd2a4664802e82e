// Changes, digests and validates a value of any generated type, by walking its field table.
#ifndef GENERATED_VALUES_H
#define GENERATED_VALUES_H

#include "design.h"

typedef struct value_buffer {
    _Alignas(16) uint8_t bytes[MAX_VALUE_BYTES];
} value_buffer;

typedef struct value_source {
    rtk_random *random;
    const rtk_entity *entities; // for fields that name one
    uint32_t entity_count;
    rtk_heap *heap;
    bool is_sent; // the value must be valid in a command: finite, and within its fields' ranges
} value_source;

// Changes one field, or applies one operation to one container. Returns false if a container didn't
// behave as documented.
bool value_change(const rtk_type *type, void *value, const value_source *source);
bool value_change_dynamic(const rtk_field *field, void *at, const value_source *source);
// `field` is all zero for a key, which has no options.
void value_sample_item(const rtk_field *field, rtk_items items, uint8_t *item,
                       const value_source *source);
rtk_key_ value_key(rtk_items keys, const uint8_t *item);
// The type's defaults, or a value in `buffer` that has been changed several times.
rtk_value value_sample(const rtk_type *type, value_buffer *buffer, const value_source *source);

// Depends only on what all machines must agree on: not on padding, unused items or a NaN's bits.
uint64_t value_digest(const rtk_type *type, const void *value);
// The same for one item of a field, with its key.
uint64_t value_digest_entry(const rtk_field *field, const void *at, uint32_t index);
// The same, without the fields that views see interpolated.
uint64_t value_digest_unblended(const rtk_type *type, const void *value);

// Returns NULL, or the first field that a command or an input may not hold.
const rtk_field *value_find_invalid(const rtk_type *type, const void *value);

#endif
