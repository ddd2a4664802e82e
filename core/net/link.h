// One end of an open connection: numbered datagrams that carry a stream each way, and an "extra"
// that is unreliable and new in each datagram.
//
//     kind and flags (1)   sequence (2)   newest sequence received (2)   stream received (3)
//     [SACK ranges: count, then each one's gap and size]   [extra: size, bytes]   [offset (3),
//     bytes]
//
// The checksum's key includes the whole sequence number, so a datagram from before a wrap fails it.
#ifndef RETICK_NET_LINK_H
#define RETICK_NET_LINK_H

#include "net/stream.h"
#include "net/wire.h"

enum {
    RT_REMEMBERED_DATAGRAMS = 256,
    RT_MAX_EXTRA_BYTES = 540,
    RT_BEFORE_FIRST_SEQUENCE = 65536 - 200, // so that every connection tests the wrap
};

typedef struct rt_sent_datagram {
    uint64_t at_us;
    uint32_t mark; // the sender's own note of what was in it
} rt_sent_datagram;

typedef struct rt_link {
    rt_datagram_kind kind; // of what this end sends
    rtk_address peer;
    uint64_t key;
    rt_outbound out;
    rt_inbound in;
    int64_t last_sent, newest_received, newest_acknowledged; // sequence numbers
    rt_sent_datagram sent[RT_REMEMBERED_DATAGRAMS];
    uint64_t round_trip_us, deviation_us;
} rt_link;

static inline bool rt_link_is_timed(const rt_link *link) {
    return link->newest_acknowledged > RT_BEFORE_FIRST_SEQUENCE;
}

void rt_link_open(rt_link *link, rt_memory *memory, rt_datagram_kind kind, const rtk_address *peer,
                  uint64_t key);
// Frees the streams. The address and the key stay.
void rt_link_close(rt_link *link);

void rt_link_flush(rt_link *link, const rt_transport *transport, uint64_t now_us, rtk_bytes extra,
                   uint32_t mark);

typedef struct rt_arrival {
    bool newest; // neither a duplicate nor out of order
    rt_reader extra;
    const rt_sent_datagram
        *acknowledged; // the datagram of ours that it is the first to acknowledge
} rt_arrival;

// Whether a datagram of data is the peer's, intact and recent. It changes nothing.
bool rt_link_recognises(const rt_link *link, rtk_bytes datagram);
// Takes a datagram that the link recognises. False if it is malformed.
bool rt_link_receive(rt_link *link, uint64_t now_us, rtk_bytes datagram, rt_arrival *arrival);

#endif
