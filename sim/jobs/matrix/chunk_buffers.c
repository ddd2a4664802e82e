// Grows byte buffers as chunks are written and deltas are applied.
#include "matrix/chunk_buffers.h"

#include <string.h>

static void append(void *context, rtk_bytes bytes) {
    byte_buffer *buffer = context;
    size_t start = buffer->size;
    if (bytes.size) {
        byte_buffer_resize(buffer, start + bytes.size);
        memcpy(buffer->data + start, bytes.data, bytes.size);
    }
}

rtk_replayer_sink buffer_sink(byte_buffer *buffer) {
    return (rtk_replayer_sink){append, buffer};
}

bool buffer_apply_delta(byte_buffer *save, rtk_bytes delta) {
    byte_buffer_resize(save, rtk_replayer_size_after(delta, save->size));
    return rtk_replayer_apply_delta(delta, save->data, save->size);
}
