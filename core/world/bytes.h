// Writing and reading little-endian numbers. Both sides remember a failure, so callers check once.
#ifndef RETICK_WORLD_BYTES_H
#define RETICK_WORLD_BYTES_H

#include "world/memory.h"

#include <retick/match.h>
#include <string.h>

static inline bool rt_is_little_endian(void) {
    return *(const uint8_t *)&(uint16_t){1};
}

static inline void rt_put_bytes(rt_buffer *out, const void *bytes, size_t size) {
    void *to = size ? rt_buffer_add(out, size) : NULL;
    if (to) {
        memcpy(to, bytes, size);
    }
}

static inline void rt_put_uint(rt_buffer *out, uint64_t value, size_t size) {
    uint8_t *to = rt_buffer_add(out, size);
    for (size_t i = 0; to && i < size; i++) {
        to[i] = (uint8_t)(value >> (8 * i));
    }
}

static inline void rt_put_varint(rt_buffer *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
        rt_put_uint(out, value | 0x80, 1);
    }
    rt_put_uint(out, value, 1);
}

// The size as a varint, and then the bytes.
static inline void rt_put_sized(rt_buffer *out, const void *bytes, size_t size) {
    rt_put_varint(out, size);
    rt_put_bytes(out, bytes, size);
}

typedef struct rt_reader {
    const uint8_t *at;
    size_t left;
    bool failed;
} rt_reader;

static inline rt_reader rt_reading(const void *bytes, size_t size) {
    return (rt_reader){.at = bytes, .left = size};
}

// NULL if there aren't that many, and possibly for none.
static inline const uint8_t *rt_get_bytes(rt_reader *in, uint64_t size) {
    if (size > in->left) {
        in->failed = true;
        in->left = 0;
        return NULL;
    }
    const uint8_t *bytes = in->at;
    if (size) {
        in->at += size;
        in->left -= (size_t)size;
    }
    return bytes;
}

static inline uint64_t rt_get_uint(rt_reader *in, size_t size) {
    const uint8_t *from = rt_get_bytes(in, size);
    uint64_t value = 0;
    for (size_t i = 0; from && i < size; i++) {
        value |= (uint64_t)from[i] << (8 * i);
    }
    return value;
}

static inline uint64_t rt_get_varint(rt_reader *in) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = rt_get_uint(in, 1);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80) {
            return value;
        }
    }
    in->failed = true;
    return 0;
}

// A varint that has to be below `limit`; 0 if it isn't.
static inline uint32_t rt_get_below(rt_reader *in, uint64_t limit) {
    uint64_t value = rt_get_varint(in);
    in->failed |= value >= limit;
    return value < limit ? (uint32_t)value : 0;
}

// What rt_put_sized wrote. Empty if it is cut off.
static inline rtk_bytes rt_get_sized(rt_reader *in) {
    uint64_t size = rt_get_varint(in);
    const uint8_t *data = rt_get_bytes(in, size);
    return (rtk_bytes){data, data ? (size_t)size : 0};
}

// The same, as a reader of its own.
static inline rt_reader rt_get_part(rt_reader *in) {
    rtk_bytes part = rt_get_sized(in);
    return rt_reading(part.data, in->failed ? 0 : part.size);
}

static inline bool rt_read_whole(const rt_reader *in) {
    return !in->failed && in->left == 0;
}

// An unsigned integer of 1, 2, 4 or 8 bytes, as this machine keeps it in memory.
static inline uint64_t rt_load_uint(const void *from, size_t size) {
    union {
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
    } value;
    switch (size) {
    case 1: memcpy(&value, from, 1); return value.u8;
    case 2: memcpy(&value, from, 2); return value.u16;
    case 4: memcpy(&value, from, 4); return value.u32;
    default: memcpy(&value, from, 8); return value.u64;
    }
}

static inline void rt_store_uint(void *to, uint64_t value, size_t size) {
    switch (size) {
    case 1: memcpy(to, &(uint8_t){(uint8_t)value}, 1); break;
    case 2: memcpy(to, &(uint16_t){(uint16_t)value}, 2); break;
    case 4: memcpy(to, &(uint32_t){(uint32_t)value}, 4); break;
    default: memcpy(to, &value, 8); break;
    }
}

static inline void rt_swap_bytes(uint8_t *a, uint8_t *b, size_t size) {
    for (size_t i = 0; i < size; i++) {
        uint8_t held = a[i];
        a[i] = b[i];
        b[i] = held;
    }
}

#endif
