// Writes and reads chunks. The header has its own checksum, or a damaged size would look like a
// truncated file.
#include "trace/chunks.h"

#include "world/hash.h"

void rt_put_chunk(rt_buffer *out, const char *kind, rtk_bytes body) {
    uint8_t head[RT_KIND_BYTES + 4];
    rt_buffer start = rt_fixed(head, sizeof head);
    rt_put_bytes(&start, kind, RT_KIND_BYTES);
    rt_put_uint(&start, body.size, 4);
    rt_put_bytes(out, head, sizeof head);
    rt_put_uint(out, rt_hash(head, sizeof head), 4);
    rt_put_bytes(out, body.data, body.size);
    rt_put_uint(out, rt_hash(body.data, body.size), RT_CHUNK_TAIL_BYTES);
}

// After a loss of power, a file can end in zeroes that were never written.
static bool is_all_zero(rt_reader in) {
    while (in.left && *in.at == 0) {
        rt_get_bytes(&in, 1);
    }
    return in.left == 0;
}

rt_chunk_state rt_get_chunk(rt_reader *in, bool verify, rt_trace_chunk *chunk) {
    if (in->left < RT_CHUNK_HEAD_BYTES || is_all_zero(*in)) {
        return RT_CHUNK_CUT_OFF;
    }
    chunk->kind = rt_get_bytes(in, RT_KIND_BYTES);
    size_t size = (size_t)rt_get_uint(in, 4);
    if (rt_get_uint(in, 4) != (uint32_t)rt_hash(chunk->kind, RT_KIND_BYTES + 4)) {
        return RT_CHUNK_DAMAGED;
    }
    chunk->body = rt_reading(rt_get_bytes(in, size), size);
    uint64_t checksum = rt_get_uint(in, RT_CHUNK_TAIL_BYTES);
    if (in->failed) {
        return RT_CHUNK_CUT_OFF;
    }
    return !verify || checksum == rt_hash(chunk->body.at, size) ? RT_CHUNK_WHOLE : RT_CHUNK_DAMAGED;
}

void rt_put_text(rt_buffer *out, const char *text) {
    rt_put_bytes(out, text, text ? strlen(text) : 0);
    rt_put_uint(out, 0, 1);
}

const char *rt_get_text(rt_reader *in) {
    const uint8_t *end = in->left ? memchr(in->at, 0, in->left) : NULL;
    in->failed |= !end;
    return end ? (const char *)rt_get_bytes(in, (uint64_t)(end - in->at) + 1) : "";
}
