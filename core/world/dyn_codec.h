// The bytes of values that may have dynamic containers. For other types these functions do just
// what those of codec.h do.
#ifndef RETICK_WORLD_DYN_CODEC_H
#define RETICK_WORLD_DYN_CODEC_H

#include "world/codec.h"

#include <retick/dynamic.h>

// What a change does with a key of a set or a map.
enum {
    RT_REMOVE_KEY = 1,
    RT_PUT_KEY
};

// With a cached hash in place of each container's items, for hashing and comparing. `out` must
// grow.
void rt_encode_hashed(const rt_type *type, const void *values, size_t count, rt_buffer *out);
// Whether two values, or one field of each, have the same encoding. `scratch` is left as it was.
bool rt_same_value(const rt_type *type, const void *a, const void *b, rt_buffer *scratch);
bool rt_same_field(const rt_type *type, uint32_t index, const void *a, const void *b,
                   rt_buffer *scratch);

// Of each container, writes only how it differs from that in `base`, which may be NULL. The
// receiver must hold a value that equals `base`. If it doesn't, it gets a wrong but safe value.
void rt_encode_change(const rt_type *type, const void *base, const void *value, rt_buffer *out);
void rt_encode_field_change(const rt_type *type, uint32_t index, const void *base,
                            const void *value, rt_buffer *out);

// These read either kind of bytes into a value that owns its containers, or is zero.
void rt_decode_change(rtk_heap *heap, const rt_type *type, rt_reader *in, void *value);
void rt_decode_field_change(rtk_heap *heap, const rt_type *type, uint32_t index, rt_reader *in,
                            void *value);

#endif
