// The sending half of a stream: what goes into which datagram, and when it goes again.
#include "net/stream.h"

enum {
    MIN_IN_FLIGHT_BYTES = 16 * 1024,
    MAX_BYTES_PER_FLUSH = 64 * 1024,
    SHORTEST_PERIOD_US = 50000,
};

typedef struct segment {
    rt_range range;
    uint64_t sent_at_us;
} segment;

static uint64_t smaller(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static uint64_t larger(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

rt_outbound rt_outbound_of(rt_memory *memory, uint64_t window) {
    return (rt_outbound){.bytes = rt_growing(memory),
                         .base = RT_FIRST_OFFSET,
                         .acknowledged = RT_FIRST_OFFSET,
                         .sent = RT_FIRST_OFFSET,
                         .in_flight = rt_growing(memory),
                         .window = window};
}

void rt_outbound_free(rt_outbound *out) {
    rt_buffer_free(&out->bytes);
    rt_buffer_free(&out->in_flight);
}

uint64_t rt_outbound_write(rt_outbound *out, uint32_t kind, rtk_bytes body) {
    uint64_t header = kind < RT_SHORT_KINDS ? (uint64_t)body.size * RT_SHORT_KINDS + kind : 0;
    rt_put_varint(&out->bytes, header);
    if (header == 0) {
        rt_put_uint(&out->bytes, kind, 1);
        rt_put_varint(&out->bytes, body.size);
    }
    rt_put_bytes(&out->bytes, body.data, body.size);
    return rt_outbound_end(out);
}

static void emit(const rt_outbound *out, const rt_flush *flush, rt_range range) {
    size_t size = (size_t)(range.end - range.start);
    const uint8_t *data = size ? out->bytes.data + (range.start - out->base) : NULL;
    flush->emit(flush->context, range.start, (rtk_bytes){data, size});
}

static bool is_overdue(const segment *sent, const rt_flush *flush) {
    return flush->now_us - sent->sent_at_us >= flush->resend_after_us;
}

// The send rate can't depend on loss, because these links can lose a fifth of all datagrams without
// being congested.
static uint64_t budget_for(rt_outbound *out, const rt_flush *flush) {
    if (flush->now_us - out->period_start_us >= larger(flush->round_trip_us, SHORTEST_PERIOD_US)) {
        out->period_start_us = flush->now_us;
        out->delivered[2] = out->delivered[1];
        out->delivered[1] = out->delivered[0];
        out->delivered[0] = 0;
    }
    uint64_t limit = larger(MIN_IN_FLIGHT_BYTES, 2 * larger(out->delivered[1], out->delivered[2]));
    uint64_t in_flight = 0;
    const segment *segments = RT_ITEMS(out->in_flight, segment);
    for (uint32_t i = 0; i < RT_COUNT(out->in_flight, segment); i++) {
        in_flight +=
            is_overdue(&segments[i], flush) ? 0 : segments[i].range.end - segments[i].range.start;
    }
    return smaller(limit - smaller(limit, in_flight), smaller(limit / 4, MAX_BYTES_PER_FLUSH));
}

// Counts up to `most` new bytes as sent, and returns them.
static rt_range take_new(rt_outbound *out, const rt_flush *flush, uint64_t most) {
    uint64_t end = smaller(rt_outbound_end(out), out->acknowledged + out->window);
    rt_range range = {out->sent, smaller(end, out->sent + smaller(most, flush->room))};
    segment *added = range.end > range.start ? RT_PUSH(out->in_flight, segment) : NULL;
    if (!added) {
        return (rt_range){out->sent, out->sent};
    }
    *added = (segment){range, flush->now_us};
    out->sent = range.end;
    return range;
}

// The newest bytes, after as many earlier ones as are due and fit. Returns how many were new.
static uint64_t send_latest(rt_outbound *out, const rt_flush *flush, uint64_t budget) {
    out->recently_sent[out->flushes++ % RT_REPEATS] = out->sent;
    rt_range range = take_new(out, flush, budget);
    uint64_t fresh = range.end - range.start;
    uint64_t due =
        out->flushes % RT_FULL_REPEAT ? out->recently_sent[out->flushes % RT_REPEATS] : 0;
    range.start =
        larger(larger(due, out->acknowledged), range.end - smaller(range.end, flush->room));
    segment *segments = RT_ITEMS(out->in_flight, segment);
    for (uint32_t i = RT_COUNT(out->in_flight, segment);
         i-- > 0 && segments[i].range.start >= range.start;) {
        segments[i].sent_at_us = flush->now_us;
    }
    emit(out, flush, range);
    return fresh;
}

// Adjacent segments are sent together, as a stalled peer leaves hundreds of tiny segments behind.
static uint64_t resend_overdue(rt_outbound *out, const rt_flush *flush, uint64_t budget) {
    segment *segments = RT_ITEMS(out->in_flight, segment);
    uint32_t count = RT_COUNT(out->in_flight, segment);
    uint64_t spent = 0;
    for (uint32_t i = 0; i < count && spent < budget; i++) {
        if (!is_overdue(&segments[i], flush)) {
            continue;
        }
        rt_range range = segments[i].range;
        segments[i].sent_at_us = flush->now_us;
        while (i + 1 < count && segments[i + 1].range.start == range.end &&
               segments[i + 1].range.end - range.start <= flush->room &&
               is_overdue(&segments[i + 1], flush)) {
            range.end = segments[++i].range.end;
            segments[i].sent_at_us = flush->now_us;
        }
        spent += range.end - range.start;
        for (; range.start < range.end; range.start += flush->room) {
            emit(out, flush,
                 (rt_range){range.start, smaller(range.end, range.start + flush->room)});
        }
    }
    return spent;
}

void rt_outbound_flush(rt_outbound *out, const rt_flush *flush) {
    uint64_t budget = budget_for(out, flush);
    uint64_t spent = send_latest(out, flush, budget);
    spent += resend_overdue(out, flush, budget - spent);
    while (spent < budget) {
        rt_range range = take_new(out, flush, flush->room);
        if (range.start == range.end) {
            break;
        }
        emit(out, flush, range);
        spent += range.end - range.start;
    }
}

void rt_outbound_acknowledge(rt_outbound *out, uint64_t received, const rt_range *sack_ranges,
                             uint32_t sack_count) {
    if (received > out->sent) {
        return;
    }
    out->acknowledged = larger(out->acknowledged, received);
    segment *segments = RT_ITEMS(out->in_flight, segment);
    uint32_t kept = 0;
    uint32_t sack_range = 0;
    for (uint32_t i = 0; i < RT_COUNT(out->in_flight, segment); i++) {
        rt_range left = segments[i].range;
        left.start = smaller(left.end, larger(left.start, out->acknowledged));
        while (sack_range < sack_count && sack_ranges[sack_range].end < left.end) {
            sack_range++;
        }
        if (sack_range < sack_count && sack_ranges[sack_range].start < left.end) {
            left.end = larger(left.start, sack_ranges[sack_range].start);
        }
        out->delivered[0] +=
            segments[i].range.end - segments[i].range.start - (left.end - left.start);
        if (left.start < left.end) {
            segments[kept++] = (segment){left, segments[i].sent_at_us};
        }
    }
    out->in_flight.size = kept * sizeof(segment);

    size_t done = (size_t)(out->acknowledged - out->base);
    if (done > out->bytes.size / 2) {
        rt_buffer_cut(&out->bytes, 0, done);
        out->base = out->acknowledged;
    }
    if (out->bytes.size == 0 && out->bytes.capacity > MAX_BYTES_PER_FLUSH) {
        rt_buffer_free(&out->bytes); // the room that a whole world took
    }
}
