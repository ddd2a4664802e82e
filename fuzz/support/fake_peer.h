// A peer that holds a real connection and its keys, and sends on it whatever the input says.
#ifndef RETICK_FUZZ_FAKE_PEER_H
#define RETICK_FUZZ_FAKE_PEER_H

#include "net/link.h"
#include "net/probe.h"
#include "support/games.h"

// A piece's first byte. A target's own operations come after these.
typedef enum peer_op {
    OP_MESSAGE, // kind, body: goes into the stream
    OP_FILLER,  // kind, length in 256s: a long message of zeroes, for a backlog
    OP_FLUSH,   // extra: sends what the link has to send
    OP_FORGE,   // a datagram of data: 8 bytes that flip bits of a true header, then all the rest
    OP_CHECKSUMMED, // a datagram of any kind, which gets the checksum that its kind calls for
    OP_RAW,         // a datagram just as it is
    OP_LOSE,        // 4 bytes for each way: a set bit loses one of the next datagrams
    SHARED_OP_COUNT
} peer_op;

typedef struct fake_peer {
    Testbed *testbed; // it talks to the first member
    rtk_address address;
    rt_link link;
    rt_handshake handshake; // the latest HELLO or CHALLENGE
    uint64_t probe_key;
    uint8_t probe[RT_PROBE_BYTES]; // the latest that it was sent
    uint32_t sends_lost, arrivals_lost;
    size_t bytes_received;
} fake_peer;

rt_transport fake_peer_transport(fake_peer *self);
// Takes a datagram that was sent to it. It sends nothing, so a machine's `send` may call it.
void fake_peer_receive(fake_peer *self, rtk_bytes datagram);
// Connects to a server, in place of any earlier connection. False if it gave no challenge.
bool fake_peer_join(fake_peer *self, uint64_t token, bool spectator, rtk_bytes payload);
// Answers the latest HELLO, if it hasn't yet, and opens its end of the connection.
void fake_peer_challenge(fake_peer *self);
void fake_peer_run(fake_peer *self, peer_op op, rt_reader piece);
void fake_peer_write(fake_peer *self, uint32_t kind, rtk_bytes body);
void fake_peer_flush(fake_peer *self, rtk_bytes extra);
void fake_peer_close(fake_peer *self);

// Seeds for the operations that work the same on both ends: losses, a backlog, and forged
// datagrams.
void put_rough_traffic(rt_buffer *seed, uint32_t ignored_kind, unsigned wait_op);
// Adds a handshake, less its checksum.
void put_handshake(rt_buffer *seed, rt_datagram_kind kind, rt_handshake fields);
// Appends a datagram of migration, as OP_CHECKSUMMED takes it. Its cookie and epoch id flip bits of
// those in the latest probe, so zero answers that probe as a machine of the same epoch.
void append_probe(rt_buffer *seed, rt_probe probe);

#endif
