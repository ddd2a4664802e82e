// The protocol's constants, and the datagrams that open and close a connection.
//
// Every datagram is a kind, a body and a 32-bit checksum. From JOIN on, the checksum is keyed with
// the connection's key, so a sender proves that it has the key without sending it.
#ifndef RETICK_NET_WIRE_H
#define RETICK_NET_WIRE_H

#include "world/bytes.h"

#include <retick/machine.h>

enum {
    RT_PROTOCOL = 2,
    RT_CHECKSUM_BYTES = 4,
    RT_TICK_PARTS = 1000000, // a tick's parts: microseconds times the tick rate count these
};

// The low three bits of a datagram's first byte, or its top one. HELLO and REFUSAL never change, so
// that machines of any two versions can tell each other why they can't play.
typedef enum rt_datagram_kind {
    RT_HELLO,           // client: protocol, schema, nonce; padded to be larger than any answer
    RT_REFUSAL,         // server: nonce, ending
    RT_CHALLENGE,       // server: nonce, issued, key, salt
    RT_JOIN,            // client: nonce, issued, token, match, spectator, and its payload
    RT_CLIENT_DATA,     // see net/link.h; its extra is the latest inputs
    RT_SERVER_DATA,     // its extra says when, and how many of, the client's datagrams arrived
    RT_CLIENT_CLOSE,    // ending
    RT_SERVER_CLOSE,    // ending, and a reason
    RT_MIGRATION = 128, // see net/probe.h
} rt_datagram_kind;

// The kinds of message in the server's stream, and then in the client's.
enum {
    RT_RECORD,
    RT_MEMBERSHIP,
    RT_WORLD,
    RT_WELCOME,
    RT_PAUSE
};
enum {
    RT_COMMAND,
    RT_READY,
    RT_REPAIR,
    RT_HAS_VERSION,
    RT_PAUSE_REQUEST,
    RT_ORDER // a command, after a description of the predicted spawns that it names
};

typedef struct rt_handshake {
    uint64_t protocol, schema;
    uint64_t nonce;  // the client's, for this attempt
    uint64_t issued; // the server's age at the challenge
    uint64_t key;
    uint64_t token;  // the client's lasting secret and the salt, mixed: of no use in another match
    uint64_t ticket; // what the server derives from the token
    uint64_t match;  // the one it is returning to, or 0
    uint64_t spectator, ending;
    uint64_t salt;  // the same for as long as a match lasts
    rtk_bytes tail; // the payload or the reason, which is only borrowed
} rt_handshake;

// Where a machine's datagrams go.
typedef struct rt_transport {
    void (*send)(void *context, const rtk_address *to, rtk_bytes datagram);
    void *context;
} rt_transport;

static inline rt_datagram_kind rt_kind_of(rtk_bytes datagram) {
    return datagram.data[0] & RT_MIGRATION ? RT_MIGRATION
                                           : (rt_datagram_kind)(datagram.data[0] & 7);
}

// How a machine's own client and server address each other. Their datagrams are the ones that
// would cross a network, so playing alone runs the same code as any match.
static inline rtk_address rt_own_address(void) {
    rtk_address address;
    memset(&address, 0xff, sizeof address);
    return address;
}

static inline bool rt_same_address(const rtk_address *a, const rtk_address *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

// Kept below 2^63, so that scripts and databases hold it as it is.
static inline rtk_identity rt_identity_of_ticket(uint64_t ticket) {
    return ticket > 1 ? ticket >> 1 : 1;
}

void rt_append_checksum(rt_buffer *datagram, uint64_t key);
bool rt_has_valid_checksum(rtk_bytes datagram, uint64_t key);

// For all kinds but those of data and migration. Each writes, or reads, the fields that its kind
// has.
void rt_send_handshake(const rt_transport *transport, const rtk_address *to, rt_datagram_kind kind,
                       const rt_handshake *fields);
// Verifies the checksum of the kinds that have no key; the caller does that for the others.
bool rt_read_handshake(rtk_bytes datagram, rt_handshake *fields);

// The number nearest to `near` whose low `bits` bits are these.
int64_t rt_expand(uint64_t low, unsigned bits, int64_t near);

#endif
