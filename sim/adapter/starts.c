// Keeps, for a witness, the save that each tick started from. A client runs a tick many times, with
// frames and loads between, and learns only later which of those runs is the confirmed one.
#include "adapter/internal.h"

#include <stdlib.h>
#include <xxhash.h>

static uint64_t hash_of(uint32_t tick, rtk_bytes save) {
    return XXH3_64bits_withSeed(save.data, save.size, tick);
}

static tick_start *start_at(const adapter_copy *copy, const uint8_t *address) {
    for (size_t i = 0; i < copy->starts.count; i++) {
        if (copy->starts.items[i].result_address == address) {
            return &copy->starts.items[i];
        }
    }
    return NULL;
}

// The runtime reuses its worlds' buffers, so there are about as many starts as it holds worlds.
void starts_note_result(adapter_copy *copy, uint32_t tick, rtk_bytes result) {
    if (!copy->has_just_advanced) {
        return;
    }
    tick_start *start = start_at(copy, result.data);
    start = start ? start : ARRAY_PUSH(&copy->starts);
    start->result_address = result.data;
    start->result_hash = hash_of(tick, result);
    save_canonical(copy, tick, bytes_of(copy->before_advance), &start->save);
}

const byte_buffer *starts_find(const adapter_copy *copy, uint32_t tick, rtk_bytes result) {
    const tick_start *start = start_at(copy, result.data);
    return start && start->result_hash == hash_of(tick, result) ? &start->save : NULL;
}

void starts_clear(adapter_copy *copy) {
    for (size_t i = 0; i < copy->starts.count; i++) {
        free(copy->starts.items[i].save.data);
    }
    free(copy->starts.items);
    free(copy->before_advance.data);
}
