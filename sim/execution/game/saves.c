// Converts saves to the form in which they are compared, and edits them through that form.
#include "game/saves.h"

#include "game/adapter_internal.h"

#include <stdlib.h>
#include <string.h>

static void drop_padding(uint8_t *save, const uint8_t *used_bits, size_t size) {
    size_t at = 0;
    for (; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t)) {
        uint64_t word = word_at(save + at) & word_at(used_bits + at);
        memcpy(save + at, &word, sizeof word);
    }
    for (; at < size; at++) {
        save[at] &= used_bits[at];
    }
}

void save_portable(const adapter_copy *copy, rtk_bytes save, byte_buffer *out) {
    byte_buffer_set(out, save);
    const layout *type = copy->layout;
    for (size_t i = 0; type && i < type->padded.count; i++) {
        byte_range range = type->padded.items[i];
        if (range.start < out->size) {
            size_t end = range.end < out->size ? range.end : out->size;
            drop_padding(out->data + range.start, type->used_bits + range.start, end - range.start);
        }
    }
    pointers_to_tokens(copy, out);
}

void save_canonical(const adapter_copy *copy, uint32_t tick, rtk_bytes save, byte_buffer *out) {
    save_portable(copy, save, out);
    out->size = mask_apply(&copy->ignored, tick, out->data, out->size);
}

// The start of the token that this byte is part of, or SIZE_MAX.
static size_t token_around(byte_buffer save, size_t at) {
    for (size_t back = 0; back < sizeof(uint64_t) && back <= at; back++) {
        size_t start = at - back;
        if (start + sizeof(uint64_t) <= save.size && is_pointer_token(word_at(save.data + start))) {
            return start;
        }
    }
    return SIZE_MAX;
}

// A pointer is replaced as a whole, by one to the same object in this copy. A pointer into the heap
// has no such counterpart, and stays as it is.
void save_flip_bits(const adapter_copy *copy, uint32_t tick, byte_buffer *save, byte_buffer flips,
                    size_t end_offset) {
    byte_buffer usual = {0}, flipped = {0};
    save_canonical(copy, tick, bytes_of(*save), &usual);
    byte_buffer_set(&flipped, bytes_of(usual));
    for (size_t at = next_nonzero(flips, 0); at < usual.size; at = next_nonzero(flips, at + 1)) {
        flipped.data[at] ^= flips.data[at];
    }
    for (size_t at = next_difference(usual, flipped, 0); at < end_offset;
         at = next_difference(usual, flipped, at + 1)) {
        size_t start = token_around(flipped, at);
        start = start == SIZE_MAX ? token_around(usual, at) : start;
        if (start == SIZE_MAX) {
            save->data[at] ^= flips.data[at];
            continue;
        }
        uint64_t word = word_at(flipped.data + start);
        uint64_t own = is_pointer_token(word) ? pointer_of_token(copy, word) : word;
        if (own || !word) {
            memcpy(save->data + start, &own, sizeof own);
        }
    }
    free(usual.data);
    free(flipped.data);
}

bool save_before_tick(const adapter_copy *copy, const rtk_world *world, byte_buffer *out) {
    const byte_buffer *start =
        tracker_tick_start(copy->tracker, rtk_world_adapter_bytes(world).data);
    if (start) {
        byte_buffer_set(out, bytes_of(*start));
        out->size = mask_apply(&copy->ignored, rtk_world_tick(world) - 1, out->data, out->size);
    }
    return start != NULL;
}

bool save_byte_was_not_loaded(const adapter_copy *copy, size_t offset) {
    return tracker_was_not_loaded(copy->tracker, offset);
}
