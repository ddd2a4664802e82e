// A peer that holds a real connection and its keys, and sends on it whatever the input says.
#ifndef RETICK_FUZZ_IMPOSTOR_H
#define RETICK_FUZZ_IMPOSTOR_H

#include "net/link.h"
#include "support/games.h"

// A piece's first byte. Those of a target's own come after these.
typedef enum impostor_act {
    ACT_MESSAGE,  // kind, body: goes into the stream
    ACT_FILLER,   // kind, length in 256s: a long message of zeroes, for a backlog
    ACT_FLUSH,    // extra: sends what the link has to send
    ACT_FORGE,    // a datagram of data: 8 bytes that flip bits of a true header, then all the rest
    ACT_SEALED,   // a datagram of any kind, which gets the checksum that its kind calls for
    ACT_UNSEALED, // a datagram just as it is
    ACT_LOSE,     // 4 bytes for each way: a set bit loses one of the next datagrams
    IMPOSTOR_ACTS
} impostor_act;

typedef struct impostor {
    Party *party; // it talks to the first guest
    rtk_address address;
    rt_link link;
    rt_handshake heard; // the latest HELLO or CHALLENGE
    uint64_t ballot_key;
    uint32_t sends_lost, arrivals_lost;
    size_t bytes_heard;
} impostor;

rt_transport impostor_transport(impostor *self);
// Takes a datagram that was sent to it. It sends nothing, so a machine's `send` may call it.
void impostor_hear(impostor *self, rtk_bytes datagram);
// Connects to a server, in place of any earlier connection. False if it gave no challenge.
bool impostor_join(impostor *self, uint64_t token, bool spectator);
// Answers the latest HELLO, if it hasn't yet, and opens its end of the connection.
void impostor_challenge(impostor *self);
void impostor_act_on(impostor *self, impostor_act act, rt_reader piece);
void impostor_write(impostor *self, uint32_t kind, rtk_bytes body);
void impostor_flush(impostor *self, rtk_bytes extra);
void impostor_close(impostor *self);

// Seeds for the acts that work alike on both ends: losses, a backlog, and forged datagrams.
void put_rough_traffic(rt_buffer *seed, uint32_t ignored_kind, unsigned wait_act);
// Adds a handshake, less its checksum.
void put_handshake(rt_buffer *seed, rt_datagram_kind kind, rt_handshake fields);

#endif
