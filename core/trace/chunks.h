// A trace's outer form: its signature and version, then chunks that each check themselves.
#ifndef RETICK_TRACE_CHUNKS_H
#define RETICK_TRACE_CHUNKS_H

#include "world/bytes.h"

#include <retick/trace.h>

// As in PNG, the signature shows whether the file was corrupted by a transfer in text mode.
#define RT_TRACE_SIGNATURE "\x89RTK\r\n\x1a\n"

enum {
    RT_SIGNATURE_BYTES = 8,
    RT_FILE_HEAD_BYTES = RT_SIGNATURE_BYTES + 4,
    RT_KIND_BYTES = 4,
    RT_CHUNK_HEAD_BYTES = RT_KIND_BYTES + 4 + 4,
    RT_CHUNK_TAIL_BYTES = 8,
};

typedef struct rt_trace_chunk {
    const uint8_t *kind;
    rt_reader body;
} rt_trace_chunk;

typedef enum rt_chunk_state {
    RT_CHUNK_WHOLE,
    RT_CHUNK_CUT_OFF,
    RT_CHUNK_DAMAGED
} rt_chunk_state;

void rt_put_chunk(rt_buffer *out, const char *kind, rtk_bytes body);
// Without `verify` it trusts the checksum of the body.
rt_chunk_state rt_get_chunk(rt_reader *in, bool verify, rt_trace_chunk *chunk);

static inline bool rt_chunk_is(const rt_trace_chunk *chunk, const char *kind) {
    return memcmp(chunk->kind, kind, RT_KIND_BYTES) == 0;
}

// Text is zero-terminated, so that a reader needn't copy it. NULL is written as "".
void rt_put_text(rt_buffer *out, const char *text);
const char *rt_get_text(rt_reader *in);

// fields.c: the body of a WRLD chunk, and the text of a schema.
void rt_put_world(rt_buffer *out, const char *machine, const rtk_world *world);
rtk_trace_world rt_get_world_head(rt_reader *in);
// False if they are malformed. `each` may be NULL.
bool rt_get_fields(rt_reader in, bool (*each)(void *context, const rtk_difference *field),
                   void *context);
void rt_put_schema(rt_buffer *out, const rtk_game *game);

#endif
