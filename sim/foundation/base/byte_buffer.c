// Grows buffers of bytes, and searches them quickly enough for saves of many megabytes.
#include "base/byte_buffer.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_BYTES = 512
};

static void reserve(byte_buffer *buffer, size_t size) {
    if (size >= buffer->capacity) {
        buffer->capacity = size + size / 2 + 1;
        buffer->data = must_have(realloc(buffer->data, buffer->capacity));
    }
}

void byte_buffer_resize(byte_buffer *buffer, size_t size) {
    reserve(buffer, size);
    if (size > buffer->size) {
        memset(buffer->data + buffer->size, 0, size - buffer->size);
    }
    buffer->size = size;
}

void byte_buffer_set(byte_buffer *buffer, rtk_bytes bytes) {
    reserve(buffer, bytes.size);
    buffer->size = bytes.size;
    if (bytes.size) {
        memcpy(buffer->data, bytes.data, bytes.size);
    }
}

void byte_buffer_zero(byte_buffer *buffer, size_t size) {
    buffer->size = 0;
    byte_buffer_resize(buffer, size);
}

void byte_buffer_mark(byte_buffer *buffer, size_t at, uint8_t bits) {
    if (at >= buffer->size) {
        byte_buffer_resize(buffer, at + 1);
    }
    buffer->data[at] |= bits;
}

// `right` is NULL for zeros. Differences come in clusters, so only whole blocks go to memcmp.
static size_t search(const uint8_t *left, const uint8_t *right, size_t at, size_t size) {
    static const uint8_t zeros[BLOCK_BYTES];
    while (at < size) {
        if (at % BLOCK_BYTES == 0 && at + BLOCK_BYTES <= size &&
            memcmp(left + at, right ? right + at : zeros, BLOCK_BYTES) == 0) {
            at += BLOCK_BYTES;
        } else if (left[at] == (right ? right[at] : 0)) {
            at++;
        } else {
            return at;
        }
    }
    return SIZE_MAX;
}

size_t next_difference(byte_buffer left, byte_buffer right, size_t at) {
    return search(left.data, right.data, at, left.size < right.size ? left.size : right.size);
}

size_t next_nonzero(byte_buffer buffer, size_t at) {
    return search(buffer.data, NULL, at, buffer.size);
}
