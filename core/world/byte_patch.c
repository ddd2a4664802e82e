// Describing some bytes by the pieces that they share with an earlier version. A piece is sought
// where the last one would go on, then counted from the end, and then in an index of blocks.
#include "world/byte_patch.h"

enum {
    SHORTEST_PIECE = 4,
    BLOCK_BYTES = 8,
    UNINDEXED_BYTES = 16 // new ones in a row, before the index is worth making
};

typedef struct search {
    rtk_bytes from, to;
    rt_buffer *index;        // uint32_t: for a hash, a block of `from`, from 1
    size_t may_copy;         // what the pieces so far have left of its size
    size_t from_end, to_end; // of the last piece
} search;

typedef struct piece {
    size_t start, size;
} piece;

static piece piece_at(const search *self, size_t start, size_t at) {
    size_t size = 0;
    while (start < self->from.size && size < self->from.size - start && size < self->may_copy &&
           at + size < self->to.size && self->from.data[start + size] == self->to.data[at + size]) {
        size++;
    }
    return (piece){start, size};
}

static uint32_t *bucket_of(const search *self, const uint8_t *block) {
    rt_reader in = rt_reading(block, BLOCK_BYTES);
    uint64_t hash = rt_get_uint(&in, BLOCK_BYTES) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    return &RT_ITEMS(*self->index, uint32_t)[hash * RT_COUNT(*self->index, uint32_t) >> 32];
}

static piece indexed_piece(const search *self, size_t at) {
    uint32_t blocks = (uint32_t)(self->from.size / BLOCK_BYTES);
    if (!self->index->size && rt_buffer_reach(self->index, 2 * sizeof blocks * blocks)) {
        for (uint32_t block = blocks; block > 0; block--) {
            *bucket_of(self, self->from.data + (size_t)(block - 1) * BLOCK_BYTES) = block;
        }
    }
    bool can_look = self->index->size && at + BLOCK_BYTES <= self->to.size;
    uint32_t block = can_look ? *bucket_of(self, self->to.data + at) : 0;
    return block ? piece_at(self, (size_t)(block - 1) * BLOCK_BYTES, at) : (piece){0};
}

static piece best_piece(const search *self, size_t at) {
    piece found = piece_at(self, self->from_end + (at - self->to_end), at);
    if (found.size < SHORTEST_PIECE && self->to.size - at <= self->from.size) {
        found = piece_at(self, self->from.size - (self->to.size - at), at);
    }
    if (found.size < SHORTEST_PIECE && at - self->to_end >= UNINDEXED_BYTES) {
        found = indexed_piece(self, at);
    }
    return found;
}

void rt_write_byte_patch(rtk_bytes from, rtk_bytes to, rt_buffer *index, rt_buffer *out) {
    search self = {from, to, index, .may_copy = from.size};
    index->size = 0;
    for (size_t at = 0; self.to_end < to.size;) {
        piece found = at < to.size ? best_piece(&self, at) : (piece){0};
        if (at < to.size && found.size < SHORTEST_PIECE) {
            at++;
            continue;
        }
        rt_put_varint(out, at - self.to_end);
        rt_put_bytes(out, to.data + self.to_end, at - self.to_end);
        rt_put_varint(out, found.size);
        rt_put_varint(out, found.start);
        self.may_copy -= found.size;
        self.from_end = found.start + found.size;
        self.to_end = at += found.size;
    }
}

bool rt_apply_byte_patch(rtk_bytes from, rt_reader patch, rt_buffer *out) {
    for (uint64_t may_copy = from.size; patch.left && !patch.failed;) {
        uint64_t new_size = rt_get_varint(&patch);
        const uint8_t *bytes = rt_get_bytes(&patch, new_size);
        uint32_t size = rt_get_below(&patch, may_copy + 1);
        uint32_t start = rt_get_below(&patch, (uint64_t)from.size - size + 1);
        if (!patch.failed) {
            rt_put_bytes(out, bytes, (size_t)new_size);
            rt_put_bytes(out, size ? from.data + start : NULL, size);
            may_copy -= size;
        }
    }
    return !patch.failed && !out->failed;
}
