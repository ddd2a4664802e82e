// One end of an open connection: writing and reading its datagrams, and timing their round trips.
#include "net/link.h"

#include "match/orders.h"

enum {
    HAS_SACK_RANGES = 1 << 3,
    HAS_EXTRA = 1 << 4,
    HAS_BYTES = 1 << 5,

    HEADER_BYTES = 8,
    OFFSET_BYTES = 3,
    MAX_SENT_SACK_RANGES =
        80, // at 6 bytes each, these leave room for the largest extra and for data
    OLDEST_DATAGRAM = 1024,
    LONGEST_ROUND_TRIP_US = 2000000,

    SERVER_WINDOW_BYTES = 1 << 20,
    CLIENT_WINDOW_BYTES = 1 << 16,
    MAX_WAITING_AT_CLIENT_BYTES = 1 << 30,
};

void rt_link_open(rt_link *link, rt_memory *memory, rt_datagram_kind kind, const rtk_address *peer,
                  uint64_t key) {
    *link = (rt_link){.kind = kind, .peer = *peer, .key = key, .round_trip_us = 200000};
    link->last_sent = link->newest_received = link->newest_acknowledged = RT_BEFORE_FIRST_SEQUENCE;
    if (kind == RT_SERVER_DATA) {
        link->out = rt_outbound_of(memory, SERVER_WINDOW_BYTES);
        link->in = rt_inbound_of(memory, CLIENT_WINDOW_BYTES, CLIENT_WINDOW_BYTES);
        link->in.max_message = RT_MAX_ORDER_BYTES;
    } else {
        link->out = rt_outbound_of(memory, CLIENT_WINDOW_BYTES);
        link->in = rt_inbound_of(memory, SERVER_WINDOW_BYTES, MAX_WAITING_AT_CLIENT_BYTES);
    }
}

void rt_link_close(rt_link *link) {
    rt_outbound_free(&link->out);
    rt_inbound_free(&link->in);
}

static uint64_t key_for(const rt_link *link, int64_t sequence) {
    return link->key + (uint64_t)sequence * UINT64_C(0x9e3779b97f4a7c15);
}

typedef struct sender {
    rt_link *link;
    const rt_transport *transport;
    rt_buffer datagram;
    size_t common_size; // all the datagrams of one flush share a header, except for their number
    rt_sent_datagram sent;
} sender;

static void send_datagram(void *context, uint64_t offset, rtk_bytes bytes) {
    sender *self = context;
    rt_link *link = self->link;
    rt_buffer *out = &self->datagram;
    int64_t sequence = ++link->last_sent;
    link->sent[sequence % RT_REMEMBERED_DATAGRAMS] = self->sent;
    uint8_t flags = out->data[0] & (uint8_t)~HAS_BYTES;
    out->size = 0;
    rt_put_uint(out, flags | (bytes.size ? HAS_BYTES : 0), 1);
    rt_put_uint(out, (uint64_t)sequence, 2);
    out->size = self->common_size;
    if (bytes.size) {
        rt_put_uint(out, offset, OFFSET_BYTES);
        rt_put_bytes(out, bytes.data, bytes.size);
    }
    rt_append_checksum(out, key_for(link, sequence));
    self->transport->send(self->transport->context, &link->peer, (rtk_bytes){out->data, out->size});
}

static void write_common(const rt_link *link, rtk_bytes extra, rt_buffer *out) {
    uint32_t count = RT_COUNT(link->in.sack_ranges, rt_range);
    count = count < MAX_SENT_SACK_RANGES ? count : MAX_SENT_SACK_RANGES;
    rt_put_uint(out, link->kind | (count ? HAS_SACK_RANGES : 0) | (extra.size ? HAS_EXTRA : 0), 1);
    rt_put_uint(out, 0, 2);
    rt_put_uint(out, (uint64_t)link->newest_received, 2);
    rt_put_uint(out, link->in.received, OFFSET_BYTES);
    if (count) {
        rt_put_varint(out, count);
    }
    uint64_t at = link->in.received;
    for (uint32_t i = 0; i < count; i++) {
        rt_range sack_range = RT_ITEMS(link->in.sack_ranges, rt_range)[i];
        rt_put_varint(out, sack_range.start - at);
        rt_put_varint(out, sack_range.end - sack_range.start);
        at = sack_range.end;
    }
    if (extra.size) {
        rt_put_sized(out, extra.data, extra.size);
    }
}

void rt_link_flush(rt_link *link, const rt_transport *transport, uint64_t now_us, rtk_bytes extra,
                   uint32_t mark) {
    uint8_t storage[RTK_MAX_DATAGRAM_BYTES];
    sender self = {link, transport, rt_fixed(storage, sizeof storage), .sent = {now_us, mark}};
    write_common(link, extra, &self.datagram);
    self.common_size = self.datagram.size;
    rt_outbound_flush(
        &link->out,
        &(rt_flush){.now_us = now_us,
                    .round_trip_us = link->round_trip_us,
                    .resend_after_us = link->round_trip_us + 4 * link->deviation_us + 40000,
                    .room = sizeof storage - self.common_size - OFFSET_BYTES - RT_CHECKSUM_BYTES,
                    .emit = send_datagram,
                    .context = &self});
}

static int64_t sequence_of(const rt_link *link, rtk_bytes datagram) {
    return rt_expand(datagram.data[1] | (uint64_t)datagram.data[2] << 8, 16, link->newest_received);
}

bool rt_link_recognises(const rt_link *link, rtk_bytes datagram) {
    if (datagram.size < HEADER_BYTES + RT_CHECKSUM_BYTES) {
        return false;
    }
    int64_t sequence = sequence_of(link, datagram);
    return sequence > link->newest_received - OLDEST_DATAGRAM &&
           rt_has_valid_checksum(datagram, key_for(link, sequence));
}

static const rt_sent_datagram *time_round_trip(rt_link *link, uint64_t now_us, int64_t sequence) {
    if (sequence <= link->newest_acknowledged || sequence > link->last_sent ||
        link->last_sent - sequence >= RT_REMEMBERED_DATAGRAMS) {
        return NULL;
    }
    const rt_sent_datagram *sent = &link->sent[sequence % RT_REMEMBERED_DATAGRAMS];
    uint64_t sample = now_us - sent->at_us;
    sample = sample < LONGEST_ROUND_TRIP_US ? sample : LONGEST_ROUND_TRIP_US;
    uint64_t mean = rt_link_is_timed(link) ? link->round_trip_us : sample;
    link->deviation_us =
        (3 * link->deviation_us + (sample > mean ? sample - mean : mean - sample)) / 4;
    link->round_trip_us = (7 * mean + sample) / 8;
    link->newest_acknowledged = sequence;
    return sent;
}

// An offset near another. One that would lie before the stream's start is malformed.
static uint64_t get_offset(rt_reader *in, uint64_t near) {
    int64_t offset = rt_expand(rt_get_uint(in, OFFSET_BYTES), 8 * OFFSET_BYTES, (int64_t)near);
    in->failed |= offset < 0;
    return (uint64_t)offset;
}

bool rt_link_receive(rt_link *link, uint64_t now_us, rtk_bytes datagram, rt_arrival *arrival) {
    rt_reader in = rt_reading(datagram.data + 3, datagram.size - 3 - RT_CHECKSUM_BYTES);
    uint8_t flags = datagram.data[0];
    int64_t acknowledged_sequence = rt_expand(rt_get_uint(&in, 2), 16, link->last_sent);
    uint64_t received = get_offset(&in, link->out.acknowledged);
    rt_range sack_ranges[MAX_SENT_SACK_RANGES];
    uint32_t sack_count = flags & HAS_SACK_RANGES ? rt_get_below(&in, MAX_SENT_SACK_RANGES + 1) : 0;
    for (uint32_t i = 0; i < sack_count; i++) {
        sack_ranges[i].start =
            (i ? sack_ranges[i - 1].end : received) + rt_get_below(&in, UINT32_MAX);
        sack_ranges[i].end = sack_ranges[i].start + rt_get_below(&in, UINT32_MAX);
    }
    size_t extra_size = flags & HAS_EXTRA ? rt_get_below(&in, RT_MAX_EXTRA_BYTES + 1) : 0;
    const uint8_t *extra = rt_get_bytes(&in, extra_size);
    uint64_t offset = flags & HAS_BYTES ? get_offset(&in, link->in.received) : 0;
    if (in.failed || (in.left && !(flags & HAS_BYTES))) {
        return false;
    }

    int64_t sequence = sequence_of(link, datagram);
    *arrival = (rt_arrival){sequence > link->newest_received, rt_reading(extra, extra_size), NULL};
    if (arrival->newest) {
        link->newest_received = sequence;
        arrival->acknowledged = time_round_trip(link, now_us, acknowledged_sequence);
        rt_outbound_acknowledge(&link->out, received, sack_ranges, sack_count);
    }
    rt_inbound_accept(&link->in, offset, (rtk_bytes){in.at, in.left});
    return true;
}
