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
    bool is_sent; // the value must be valid in a command: finite, and within its fields' ranges
} value_source;

// Changes one field, or applies one operation to one container. Returns false if a container didn't
// behave as documented.
bool value_change(const rtk_type *type, void *value, const value_source *source);
// The type's defaults, or a value in `buffer` that has been changed several times.
rtk_value value_sample(const rtk_type *type, value_buffer *buffer, const value_source *source);

// Depends only on what all machines must agree on: not on padding, unused items or a NaN's bits.
uint64_t value_digest(const rtk_type *type, const void *value);
// The same, without the fields that views see interpolated.
uint64_t value_digest_unblended(const rtk_type *type, const void *value);

// Returns NULL, or the first field that a command or an input may not hold.
const rtk_field *value_find_invalid(const rtk_type *type, const void *value);

#endif
