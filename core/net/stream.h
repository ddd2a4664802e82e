// A reliable stream of messages over datagrams. While little is unacknowledged, each datagram
// repeats the latest bytes, so that a loss costs one tick and not a round trip. A backlog, such as
// a whole world, is sent by selective repeat at up to twice the rate at which it is being
// delivered.
#ifndef RETICK_NET_STREAM_H
#define RETICK_NET_STREAM_H

#include "world/bytes.h"

#include <retick/match.h>

enum {
    RT_REPEATS = 3, // datagrams in a row that carry each new byte
    RT_FULL_REPEAT =
        4, // every this many datagrams, one carries all that is unacknowledged, if it fits
    // A message starts with a varint: its size times RT_SHORT_KINDS, plus its kind. For any other
    // kind that varint is 0, and the kind and the size follow.
    RT_SHORT_KINDS = 4,
    RT_MESSAGE_KINDS = 8,
};

// Offsets go in 24 bits. They start just below that, so that every connection tests the wrap.
#define RT_FIRST_OFFSET ((UINT64_C(1) << 24) - 3000)

static inline rtk_bytes rt_bytes_of(const rt_buffer *buffer) {
    return (rtk_bytes){buffer->data, buffer->size};
}

typedef struct rt_range {
    uint64_t start, end;
} rt_range;

typedef struct rt_outbound {
    rt_buffer bytes;
    uint64_t base;         // the offset in the stream of the first of `bytes`
    uint64_t acknowledged; // all before this has arrived
    uint64_t sent;         // all before this has gone out at least once
    uint64_t window;
    rt_buffer in_flight; // segments, in order
    uint64_t recently_sent[RT_REPEATS];
    uint32_t flushes;
    uint64_t period_start_us, delivered[3]; // bytes in this round trip, and in the two before
} rt_outbound;

typedef struct rt_inbound {
    rt_buffer bytes;
    uint64_t base;
    uint64_t taken;    // all before this has been handed on as messages
    uint64_t received; // all before this has arrived
    uint64_t window, max_waiting;
    uint64_t max_message;  // the next message may be this long, whatever `max_waiting` is
    rt_buffer sack_ranges; // rt_range: selective acknowledgements of bytes beyond a hole, in order
} rt_inbound;

// The receiver takes bytes up to `window` past a hole, and none while `max_waiting` are unread.
rt_outbound rt_outbound_of(rt_memory *memory, uint64_t window);
rt_inbound rt_inbound_of(rt_memory *memory, uint64_t window, uint64_t max_waiting);
void rt_outbound_free(rt_outbound *out);
void rt_inbound_free(rt_inbound *in);

static inline uint64_t rt_outbound_end(const rt_outbound *out) {
    return out->base + out->bytes.size;
}

// Returns the offset at which the message ends.
uint64_t rt_outbound_write(rt_outbound *out, uint32_t kind, rtk_bytes body);

static inline uint64_t rt_outbound_backlog(const rt_outbound *out) {
    return rt_outbound_end(out) - out->acknowledged;
}

typedef struct rt_flush {
    uint64_t now_us, round_trip_us, resend_after_us;
    size_t room; // for bytes of the stream in one datagram
    void (*emit)(void *context, uint64_t offset, rtk_bytes bytes);
    void *context;
} rt_flush;

// Emits at least once, with no bytes if there are none to send.
void rt_outbound_flush(rt_outbound *out, const rt_flush *flush);
// The peer has all before `received`, and the SACK ranges, which are in order.
void rt_outbound_acknowledge(rt_outbound *out, uint64_t received, const rt_range *sack_ranges,
                             uint32_t sack_count);

void rt_inbound_accept(rt_inbound *in, uint64_t offset, rtk_bytes bytes);

typedef struct rt_message {
    uint32_t kind;
    rt_reader body; // valid until the stream next accepts bytes
    uint64_t end;
} rt_message;

// The next whole message, which stays until it is taken. False if there is none yet.
bool rt_inbound_peek(const rt_inbound *in, rt_message *message);

static inline void rt_inbound_take(rt_inbound *in, const rt_message *message) {
    in->taken = message->end;
}

#endif
