// A growable run of bytes, and finding where two of them differ.
#ifndef RETICK_BASE_BYTE_BUFFER_H
#define RETICK_BASE_BYTE_BUFFER_H

#include <retick/match.h>

// All zero is empty; free(buffer.data) releases it.
typedef struct byte_buffer {
    uint8_t *data;
    size_t size, capacity;
} byte_buffer;

// Keeps the bytes that fit; new ones are zero.
void byte_buffer_resize(byte_buffer *buffer, size_t size);
void byte_buffer_set(byte_buffer *buffer, rtk_bytes bytes);
// Makes it `size` zeros.
void byte_buffer_zero(byte_buffer *buffer, size_t size);
// Sets these bits in one byte, and grows to hold it.
void byte_buffer_mark(byte_buffer *buffer, size_t at, uint8_t bits);

// byte_buffer_set, as a callback whose context is the buffer.
static inline void byte_buffer_keep(void *buffer, rtk_bytes bytes) {
    byte_buffer_set(buffer, bytes);
}

static inline rtk_bytes bytes_of(byte_buffer buffer) {
    return (rtk_bytes){buffer.data, buffer.size};
}

// Zero past the end.
static inline uint8_t byte_at(byte_buffer buffer, size_t at) {
    return at < buffer.size ? buffer.data[at] : 0;
}

static inline uint64_t word_at(const uint8_t *bytes) {
    uint64_t word;
    __builtin_memcpy(&word, bytes, sizeof word);
    return word;
}

// The first offset from `at` on at which two buffers differ, or SIZE_MAX if none does in both.
size_t next_difference(byte_buffer left, byte_buffer right, size_t at);
// The same for the first byte that isn't zero.
size_t next_nonzero(byte_buffer buffer, size_t at);

#define EACH_DIFFERENCE(at, left, right)                                                           \
    for (size_t at = next_difference(left, right, 0); (at) != SIZE_MAX;                            \
         (at) = next_difference(left, right, (at) + 1))

#define EACH_NONZERO(at, buffer)                                                                   \
    for (size_t at = next_nonzero(buffer, 0); (at) != SIZE_MAX;                                    \
         (at) = next_nonzero(buffer, (at) + 1))

#endif
