// The receiving half of a stream: putting bytes back in order, and cutting them into messages.
#include "net/stream.h"

enum {
    MAX_SACK_RANGES = 512,
    KEPT_CAPACITY_BYTES = 64 * 1024
};

rt_inbound rt_inbound_of(rt_memory *memory, uint64_t window, uint64_t max_waiting) {
    return (rt_inbound){.bytes = rt_growing(memory),
                        .base = RT_FIRST_OFFSET,
                        .taken = RT_FIRST_OFFSET,
                        .received = RT_FIRST_OFFSET,
                        .sack_ranges = rt_growing(memory),
                        .window = window,
                        .max_waiting = max_waiting};
}

void rt_inbound_free(rt_inbound *in) {
    rt_buffer_free(&in->bytes);
    rt_buffer_free(&in->sack_ranges);
}

static void drop_taken(rt_inbound *in) {
    size_t done = (size_t)(in->taken - in->base);
    if (done > in->bytes.size / 2) {
        rt_buffer_cut(&in->bytes, 0, done);
        in->base = in->taken;
    }
    if (in->bytes.size == 0 && in->bytes.capacity > KEPT_CAPACITY_BYTES) {
        rt_buffer_free(&in->bytes); // the room that a whole world took
    }
}

// Merges the range with the SACK ranges that it touches, and with the contiguous received bytes.
static void mark_arrived(rt_inbound *in, rt_range range) {
    const rt_range *sack_ranges = RT_ITEMS(in->sack_ranges, rt_range);
    uint32_t count = RT_COUNT(in->sack_ranges, rt_range);
    uint32_t first = 0;
    while (first < count && sack_ranges[first].end < range.start) {
        first++;
    }
    uint32_t last = first;
    for (; last < count && sack_ranges[last].start <= range.end; last++) {
        range.start = sack_ranges[last].start < range.start ? sack_ranges[last].start : range.start;
        range.end = sack_ranges[last].end > range.end ? sack_ranges[last].end : range.end;
    }
    rt_buffer_cut(&in->sack_ranges, first * sizeof range, (last - first) * sizeof range);
    if (range.start == in->received) {
        in->received = range.end;
    } else if (RT_COUNT(in->sack_ranges, rt_range) < MAX_SACK_RANGES) {
        rt_range *added = rt_buffer_open(&in->sack_ranges, first * sizeof range, sizeof range);
        if (added) {
            *added = range;
        }
    }
}

// Returns the bytes after the next message's header. There must be unread bytes.
static rt_reader read_header(const rt_inbound *in, uint32_t *kind, uint64_t *size) {
    rt_reader waiting =
        rt_reading(in->bytes.data + (in->taken - in->base), (size_t)(in->received - in->taken));
    uint64_t header = rt_get_varint(&waiting);
    *kind =
        (uint32_t)(header ? header % RT_SHORT_KINDS : rt_get_uint(&waiting, 1) % RT_MESSAGE_KINDS);
    *size = header ? header / RT_SHORT_KINDS : rt_get_varint(&waiting);
    return waiting;
}

static bool has_room(const rt_inbound *in) {
    if (in->received - in->taken <= in->max_waiting) {
        return true;
    }
    uint32_t kind;
    uint64_t size;
    rt_reader body = read_header(in, &kind, &size);
    return !body.failed && size > body.left && size <= in->max_message;
}

void rt_inbound_accept(rt_inbound *in, uint64_t offset, rtk_bytes bytes) {
    rt_range range = {offset > in->received ? offset : in->received, offset + bytes.size};
    if (range.end <= range.start || range.end - in->received > in->window || !has_room(in)) {
        return;
    }
    drop_taken(in);
    if (rt_buffer_reach(&in->bytes, (size_t)(range.end - in->base))) {
        memcpy(in->bytes.data + (range.start - in->base), bytes.data + (range.start - offset),
               (size_t)(range.end - range.start));
        mark_arrived(in, range);
    }
}

bool rt_inbound_peek(const rt_inbound *in, rt_message *message) {
    if (in->taken == in->received) {
        return false;
    }
    uint32_t kind;
    uint64_t size;
    rt_reader waiting = read_header(in, &kind, &size);
    const uint8_t *body = rt_get_bytes(&waiting, size);
    if (waiting.failed) {
        return false;
    }
    *message = (rt_message){
        .kind = kind, .body = rt_reading(body, (size_t)size), .end = in->received - waiting.left};
    return true;
}
