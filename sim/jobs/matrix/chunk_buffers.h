// Connects the replayer's chunk format to the harness's byte buffers.
#ifndef RETICK_MATRIX_CHUNK_BUFFERS_H
#define RETICK_MATRIX_CHUNK_BUFFERS_H

#include "base/byte_buffer.h"

#include <retick/replayer_format.h>

// Returns a sink that appends to the buffer.
rtk_replayer_sink buffer_sink(byte_buffer *buffer);
// Returns false if the delta is malformed.
bool buffer_apply_delta(byte_buffer *save, rtk_bytes delta);

#endif
