// Turns pieces of an input into datagrams that get past the checksums.
#include "support/fake_peer.h"

#include "world/secrets.h"

// As in net/link.c. If the two diverge, no seed reaches "a forged datagram".
#define KEY_STEP UINT64_C(0x9e3779b97f4a7c15)

enum {
    MAX_WAITING_BYTES = 1 << 17,
    PROBE_HEADER_BYTES = 26, // as in net/probe.h
    PROBE_TAG_BYTES = 8,
};

static void deliver(const fake_peer *self, rtk_bytes datagram) {
    uint8_t *copy = exact_copy(datagram);
    rtk_machine_receive(self->testbed->members[0].machine, self->testbed->now_us, &self->address,
                        (rtk_bytes){copy, datagram.size});
    free(copy);
}

static bool is_lost(uint32_t *pattern) {
    bool lost = *pattern & 1;
    *pattern >>= 1;
    return lost;
}

static void send_or_lose(void *context, const rtk_address *to, rtk_bytes datagram) {
    (void)to;
    fake_peer *self = context;
    if (!is_lost(&self->sends_lost)) {
        deliver(self, datagram);
    }
}

rt_transport fake_peer_transport(fake_peer *self) {
    return (rt_transport){send_or_lose, self};
}

void fake_peer_receive(fake_peer *self, rtk_bytes datagram) {
    REQUIRE(datagram.size > RT_CHECKSUM_BYTES && datagram.size <= RTK_MAX_DATAGRAM_BYTES,
            "a datagram of %zu bytes was sent", datagram.size);
    self->bytes_received += datagram.size;
    rt_datagram_kind kind = rt_kind_of(datagram);
    rt_arrival arrival;
    if (*datagram.data == RT_PROBE) {
        REQUIRE(datagram.size == RT_PROBE_BYTES, "a malformed probe was sent");
        memcpy(self->probe, datagram.data, RT_PROBE_BYTES);
    } else if (kind == RT_HELLO || kind == RT_CHALLENGE) {
        REQUIRE(rt_read_handshake(datagram, &self->handshake), "a malformed handshake was sent");
    } else if ((kind == RT_CLIENT_DATA || kind == RT_SERVER_DATA) && self->link.key &&
               !is_lost(&self->arrivals_lost) && rt_link_recognises(&self->link, datagram)) {
        REQUIRE(rt_link_receive(&self->link, self->testbed->now_us, datagram, &arrival),
                "a malformed datagram of data was sent");
    }
}

static void open_link(fake_peer *self, rt_datagram_kind kind, uint64_t key) {
    rt_link_close(&self->link);
    rt_link_open(&self->link, &plain_memory, kind, &self->testbed->members[0].address, key);
}

bool fake_peer_join(fake_peer *self, uint64_t token, bool spectator, rtk_bytes payload) {
    rt_transport transport = fake_peer_transport(self);
    rt_handshake hello = {.protocol = RT_PROTOCOL,
                          .schema = rtk_game_get_info(self->testbed->game)->schema,
                          .nonce = self->handshake.nonce + 1};
    rt_send_handshake(&transport, NULL, RT_HELLO, &hello);
    if (self->handshake.nonce != hello.nonce) {
        return false;
    }
    self->handshake.token = token;
    self->handshake.spectator = spectator;
    open_link(self, RT_CLIENT_DATA, self->handshake.key);
    rt_handshake join = self->handshake;
    join.tail = payload;
    rt_send_handshake(&transport, NULL, RT_JOIN, &join);
    return true;
}

void fake_peer_challenge(fake_peer *self) {
    if (self->handshake.nonce && self->handshake.nonce != self->link.key) {
        rt_transport transport = fake_peer_transport(self);
        self->handshake.key = self->handshake.nonce;
        open_link(self, RT_SERVER_DATA, self->handshake.key);
        rt_send_handshake(&transport, NULL, RT_CHALLENGE, &self->handshake);
    }
}

void fake_peer_write(fake_peer *self, uint32_t kind, rtk_bytes body) {
    if (self->link.key && rt_outbound_backlog(&self->link.out) < MAX_WAITING_BYTES) {
        rt_outbound_write(&self->link.out, kind % RT_MESSAGE_KINDS, body);
    }
}

void fake_peer_flush(fake_peer *self, rtk_bytes extra) {
    rt_transport transport = fake_peer_transport(self);
    extra.size = extra.size < RT_MAX_EXTRA_BYTES ? extra.size : RT_MAX_EXTRA_BYTES;
    if (self->link.key) {
        rt_link_flush(&self->link, &transport, self->testbed->now_us, extra, 0);
    }
}

static void checksum_and_deliver(const fake_peer *self, rt_buffer *datagram, uint64_t key) {
    rt_append_checksum(datagram, key);
    deliver(self, contents_of(datagram));
    rt_buffer_free(datagram);
}

static void forge(fake_peer *self, rt_reader piece) {
    rt_link *link = &self->link;
    rt_buffer out = rt_growing(&plain_memory);
    rt_put_uint(&out, link->kind ^ (get_byte(&piece) & 0x78u), 1);
    int64_t sequence =
        rt_expand((uint64_t)++link->last_sent ^ rt_get_uint(&piece, 2), 16, link->last_sent);
    rt_put_uint(&out, (uint64_t)sequence, 2);
    rt_put_uint(&out, (uint64_t)link->newest_received ^ rt_get_uint(&piece, 2), 2);
    rt_put_uint(&out, link->in.received ^ rt_get_uint(&piece, 3), 3);
    rt_put_bytes(&out, piece.at, piece.left);
    const rtk_machine_info *info = rtk_machine_get_info(self->testbed->members[0].machine);
    uint64_t dropped = info->datagrams_dropped;
    checksum_and_deliver(self, &out, link->key + (uint64_t)sequence * KEY_STEP);
    reach_if(info->datagrams_dropped == dropped, "a forged datagram");
}

static void send_tagged(const fake_peer *self, rtk_bytes body) {
    uint8_t storage[RT_PROBE_BYTES];
    rt_buffer out = rt_fixed(storage, sizeof storage);
    rt_put_bytes(&out, body.data, RT_PROBE_BYTES - PROBE_TAG_BYTES);
    for (size_t i = 1; i < PROBE_HEADER_BYTES; i++) {
        storage[i] ^= self->probe[i];
    }
    uint64_t key = *storage == RT_REDIRECT ? self->link.key : self->probe_key;
    rt_put_uint(&out, rt_keyed_hash(key, RT_PROTOCOL, contents_of(&out)), PROBE_TAG_BYTES);
    deliver(self, contents_of(&out));
}

static void send_checksummed(const fake_peer *self, rtk_bytes body) {
    if (body.size + RT_CHECKSUM_BYTES >= RT_PROBE_BYTES && rt_kind_of(body) == RT_MIGRATION) {
        send_tagged(self, body);
        return;
    }
    rt_buffer out = rt_growing(&plain_memory);
    append_to_buffer(&out, body);
    rt_datagram_kind kind = body.size ? rt_kind_of(body) : RT_HELLO;
    checksum_and_deliver(self, &out,
                         kind < RT_JOIN    ? 0
                         : kind == RT_JOIN ? self->handshake.key
                                           : self->link.key);
}

void fake_peer_run(fake_peer *self, peer_op op, rt_reader piece) {
    static const uint8_t zeroes[UINT8_MAX * 256];
    uint8_t kind = op <= OP_FILLER ? get_byte(&piece) : 0;
    switch (op) {
    case OP_MESSAGE: fake_peer_write(self, kind, rest_of(piece)); break;
    case OP_FILLER:
        fake_peer_write(self, kind, (rtk_bytes){zeroes, (size_t)get_byte(&piece) * 256});
        break;
    case OP_FLUSH: fake_peer_flush(self, rest_of(piece)); break;
    case OP_FORGE: forge(self, piece); break;
    case OP_CHECKSUMMED: send_checksummed(self, rest_of(piece)); break;
    case OP_RAW: deliver(self, rest_of(piece)); break;
    default:
        self->sends_lost = (uint32_t)rt_get_uint(&piece, 4);
        self->arrivals_lost = (uint32_t)rt_get_uint(&piece, 4);
    }
}

void fake_peer_close(fake_peer *self) {
    rt_link_close(&self->link);
}

// ---- Seeds

void put_rough_traffic(rt_buffer *seed, uint32_t ignored_kind, unsigned wait_op) {
    put_piece(seed, OP_LOSE, BYTES(0x52, 0x09, 0, 0, 0xa5, 0x04, 0, 0));
    put_piece(seed, OP_FILLER, BYTES((uint8_t)ignored_kind, 40));
    put_piece(seed, wait_op, BYTES(2));
    // It has two SACK ranges, has an extra, and carries bytes from beyond a hole.
    put_piece(seed, OP_FORGE,
              BYTES(0x38, 0, 0, 0, 0, 0, 0, 0, 2, 5, 9, 3, 4, 2, 1, 1, 0, 0x40, 0, 7, 7, 7));
    put_piece(seed, wait_op, BYTES(6));
    put_piece(seed, OP_RAW, BYTES(RT_CLIENT_DATA, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
}

static void put_raw(void *seed, const rtk_address *to, rtk_bytes datagram) {
    (void)to;
    put_piece(seed, OP_CHECKSUMMED, (rtk_bytes){datagram.data, datagram.size - RT_CHECKSUM_BYTES});
}

void put_handshake(rt_buffer *seed, rt_datagram_kind kind, rt_handshake fields) {
    rt_send_handshake(&(rt_transport){put_raw, seed}, NULL, kind, &fields);
}

static void append_raw(void *seed, const rtk_address *to, rtk_bytes datagram) {
    (void)to;
    rt_put_bytes(seed, datagram.data, datagram.size - RT_CHECKSUM_BYTES);
}

void append_probe(rt_buffer *seed, rt_probe probe) {
    rt_send_probe(&(rt_transport){append_raw, seed}, NULL, 1, &probe);
}
