// All the inputs of a match, as runs of ticks that have the same ones.
#include "match/adapter.h"

// About twelve days at 60 ticks a second: a joiner has to run them all.
#define LONGEST_HISTORY_TICKS (UINT64_C(1) << 26)

// Its inputs follow it.
typedef struct run {
    _Alignas(16) uint64_t start;
    uint64_t players;
} run;

static size_t run_bytes(const rt_history *history) {
    return sizeof(run) + rt_aligned(history->input_bytes);
}

static run *run_at(const rt_history *history, size_t offset) {
    return offset < history->runs.size ? (void *)(history->runs.data + offset) : NULL;
}

void rt_history_add(rt_history *history, uint64_t elapsed, uint64_t players,
                    const uint8_t *inputs) {
    size_t size = run_bytes(history);
    run *last;
    while ((last = run_at(history, history->runs.size - size)) && last->start >= elapsed) {
        history->runs.size -= size;
    }
    if (last && last->players == players && memcmp(last + 1, inputs, history->input_bytes) == 0) {
        return;
    }
    run *added = rt_buffer_add(&history->runs, size);
    if (added) {
        *added = (run){elapsed, players};
        memcpy(added + 1, inputs, history->input_bytes);
    }
}

static uint64_t end_of(const run *next, uint64_t elapsed) {
    return next && next->start < elapsed ? next->start : elapsed;
}

bool rt_history_is_start_of(const rt_history *history, uint64_t elapsed, rt_reader written) {
    const run *each;
    for (size_t at = 0; (each = run_at(history, at)) && each->start < elapsed;) {
        at += run_bytes(history);
        uint64_t end = end_of(run_at(history, at), elapsed);
        uint64_t written_end = each->start + rt_get_varint(&written);
        uint64_t players = rt_get_varint(&written);
        const uint8_t *inputs = rt_get_bytes(&written, history->input_bytes);
        if (written.failed || (end == elapsed ? written_end < end : written_end != end) ||
            players != each->players || memcmp(inputs, each + 1, history->input_bytes) != 0) {
            return false;
        }
    }
    return true;
}

void rt_history_write(const rt_history *history, uint64_t elapsed, rt_buffer *out) {
    const run *each;
    for (size_t at = 0; (each = run_at(history, at)) && each->start < elapsed;) {
        at += run_bytes(history);
        rt_put_varint(out, end_of(run_at(history, at), elapsed) - each->start);
        rt_put_varint(out, each->players);
        rt_put_bytes(out, each + 1, history->input_bytes);
    }
}

bool rt_history_read(rt_reader in, size_t input_bytes, uint64_t elapsed,
                     void (*each)(void *context, uint64_t players, const uint8_t *inputs),
                     void *context) {
    in.failed |= elapsed > LONGEST_HISTORY_TICKS;
    while (in.left && !in.failed) {
        uint32_t ticks = rt_get_below(&in, elapsed + 1);
        uint64_t players = rt_get_varint(&in);
        const uint8_t *inputs = rt_get_bytes(&in, input_bytes);
        elapsed -= ticks;
        for (; each && !in.failed && ticks > 0; ticks--) {
            each(context, players, inputs);
        }
    }
    return !in.failed && elapsed == 0;
}
