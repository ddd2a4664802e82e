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
// failed. So it has for a type with dynamic containers, which needs rt_decode_change.
void rt_decode(const rt_type *type, rt_reader *in, void *value);

// The same for one field of a value, by its index.
void rt_encode_field(const rt_type *type, uint32_t index, const void *value, rt_buffer *out);
void rt_decode_field(const rt_type *type, uint32_t index, rt_reader *in, void *value);

// The parts of a field, for dyn_codec.h. The extent is a fixed container's size and a map's keys,
// and both functions return its count. Items must lie together, and be zero before they are read.
uint32_t rt_encode_extent(const rtk_field *field, const uint8_t *at, rt_buffer *out);
uint32_t rt_decode_extent(const rtk_field *field, rt_reader *in, uint8_t *at);
void rt_encode_items(const rtk_field *field, const rt_type *nested, const uint8_t *items,
                     uint32_t count, rt_buffer *out);
void rt_decode_items(const rtk_field *field, const rt_type *nested, uint8_t *items, uint32_t count,
                     rt_reader *in);

// A number's bits as they are encoded: with one NaN, and one true.
uint64_t rt_canonical_word(rtk_kind kind, uint64_t word);

// Whether any aligned word is a float's NaN or the high half of a double's.
bool rt_may_hold_nan(const uint8_t *bytes, size_t size);

#endif
