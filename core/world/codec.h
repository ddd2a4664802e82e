// A value's canonical bytes, which are hashed, saved and sent: its fields in the table's order,
// little-endian, with no padding, no unused items, and one NaN.
#ifndef RETICK_WORLD_CODEC_H
#define RETICK_WORLD_CODEC_H

#include "world/bytes.h"
#include "world/type.h"

// Whether these values' bytes in memory are their encoding already.
bool rt_encoded_in_place(const rt_type *type, const void *values, size_t count);
void rt_encode(const rt_type *type, const void *values, size_t count, rt_buffer *out);
// Whatever the bytes are, the value ends up safe to read. If they aren't a valid encoding, `in` has
// failed.
void rt_decode(const rt_type *type, rt_reader *in, void *value);

// The same for one field of a value, by its index.
void rt_encode_field(const rt_type *type, uint32_t index, const void *value, rt_buffer *out);
void rt_decode_field(const rt_type *type, uint32_t index, rt_reader *in, void *value);

// Whether any aligned word is a float's NaN or the high half of a double's.
bool rt_may_hold_nan(const uint8_t *bytes, size_t size);

#endif
