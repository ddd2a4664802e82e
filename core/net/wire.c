// Checksums, and the datagrams that open and close a connection.
#include "net/wire.h"

#include "world/hash.h"

enum {
    HELLO_BYTES = 48
};

void rt_append_checksum(rt_buffer *datagram, uint64_t key) {
    rt_put_uint(datagram, rt_hash_seeded(datagram->data, datagram->size, key), RT_CHECKSUM_BYTES);
}

bool rt_has_valid_checksum(rtk_bytes datagram, uint64_t key) {
    size_t size = datagram.size - RT_CHECKSUM_BYTES;
    rt_reader checksum = rt_reading(datagram.data + size, RT_CHECKSUM_BYTES);
    return rt_get_uint(&checksum, RT_CHECKSUM_BYTES) ==
           (uint32_t)rt_hash_seeded(datagram.data, size, key);
}

typedef struct handshake_field {
    uint8_t offset, size;
} handshake_field;

#define FIELD(name, size)                                                                          \
    { offsetof(rt_handshake, name), size }

static const handshake_field layouts[8][6] = {
    [RT_HELLO] = {FIELD(protocol, 2), FIELD(nonce, 8), FIELD(schema, 8)},
    [RT_REFUSAL] = {FIELD(nonce, 8), FIELD(ending, 1)},
    [RT_CHALLENGE] = {FIELD(nonce, 8), FIELD(issued, 8), FIELD(key, 8), FIELD(salt, 8)},
    [RT_JOIN] = {FIELD(nonce, 8), FIELD(issued, 8), FIELD(token, 8), FIELD(match, 8),
                 FIELD(spectator, 1)},
    [RT_CLIENT_CLOSE] = {FIELD(ending, 1)},
    [RT_SERVER_CLOSE] = {FIELD(ending, 1)},
};

static size_t longest_tail(rt_datagram_kind kind) {
    return kind == RT_JOIN           ? RTK_MAX_PAYLOAD_BYTES
           : kind == RT_SERVER_CLOSE ? RTK_MAX_REASON_BYTES
                                     : 0;
}

void rt_send_handshake(const rt_transport *transport, const rtk_address *to, rt_datagram_kind kind,
                       const rt_handshake *fields) {
    uint8_t storage[RTK_MAX_DATAGRAM_BYTES];
    rt_buffer out = rt_fixed(storage, sizeof storage);
    rt_put_uint(&out, kind, 1);
    for (const handshake_field *field = layouts[kind]; field->size; field++) {
        rt_put_uint(&out, rt_load_uint((const uint8_t *)fields + field->offset, 8), field->size);
    }
    if (longest_tail(kind)) {
        rt_put_bytes(&out, fields->tail.data, fields->tail.size);
    }
    if (kind == RT_HELLO) {
        rt_buffer_reach(&out, HELLO_BYTES - RT_CHECKSUM_BYTES);
    }
    rt_append_checksum(&out, kind >= RT_JOIN ? fields->key : 0);
    transport->send(transport->context, to, (rtk_bytes){out.data, out.size});
}

bool rt_read_handshake(rtk_bytes datagram, rt_handshake *fields) {
    rt_datagram_kind kind = rt_kind_of(datagram);
    rt_reader in = rt_reading(datagram.data + 1, datagram.size - 1 - RT_CHECKSUM_BYTES);
    *fields = (rt_handshake){0};
    for (const handshake_field *field = layouts[kind]; field->size; field++) {
        rt_store_uint((uint8_t *)fields + field->offset, rt_get_uint(&in, field->size), 8);
    }
    fields->tail = (rtk_bytes){in.at, in.left};
    bool whole = kind == RT_HELLO ? datagram.size >= HELLO_BYTES
                                  : !in.failed && in.left <= longest_tail(kind);
    return whole && (kind >= RT_JOIN || rt_has_valid_checksum(datagram, 0));
}

int64_t rt_expand(uint64_t low, unsigned bits, int64_t near) {
    uint64_t range = UINT64_C(1) << bits;
    uint64_t ahead = (low - (uint64_t)near) & (range - 1);
    return near + (int64_t)ahead - (ahead >= range / 2 ? (int64_t)range : 0);
}

const char *rtk_state_name(rtk_state state) {
    switch (state) {
    case RTK_IDLE: return "idle";
    case RTK_CONNECTING: return "connecting";
    case RTK_LOADING: return "loading";
    case RTK_PLAYING: return "playing";
    case RTK_RECONNECTING: return "reconnecting";
    }
    return "unknown";
}

const char *rtk_ending_text(rtk_ending ending) {
    switch (ending) {
    case RTK_NOT_ENDED: return "the match has not ended";
    case RTK_ENDED_LEFT: return "this machine left the match";
    case RTK_ENDED_CLOSED: return "the server closed the match";
    case RTK_ENDED_TIMEOUT: return "the server did not answer";
    case RTK_ENDED_FULL: return "the match is full";
    case RTK_ENDED_OTHER_PROTOCOL: return "the server speaks another version of the protocol";
    case RTK_ENDED_OTHER_SCHEMA: return "the server runs a game with another schema";
    case RTK_ENDED_BAD_DATA: return "the server sent data that makes no sense";
    case RTK_ENDED_OTHER_VERSION:
        return "the match runs a version of the code that this machine lacks";
    case RTK_ENDED_LEFT_BEHIND:
        return "the new host went on from an earlier tick than this machine had confirmed";
    case RTK_ENDED_WRONG_KEY: return "the server does not have the expected key";
    case RTK_ENDED_WRONG_PASSWORD: return "this machine and the server differ in their password";
    case RTK_ENDED_BAD_TICKET: return "the server needs a valid ticket, and this machine has none";
    case RTK_ENDED_TICKET_EXPIRED: return "the ticket has expired";
    case RTK_ENDED_ADDRESS_LIMIT: return "the server has too many connections from this IP address";
    case RTK_ENDED_REFUSED: return "the server refused to let this machine in";
    case RTK_ENDED_KICKED: return "the server kicked this machine out of the match";
    case RTK_ENDED_BANNED: return "the server has banned this player from the match";
    case RTK_ENDED_OTHER_OPTIONS: return "the server runs the game with other options";
    case RTK_ENDED_SUPERSEDED:
        return "the network split the match in two, and the other part went on instead of this one";
    case RTK_ENDED_NO_MEMORY: return "this machine ran out of memory";
    }
    return "the match ended for an unknown reason";
}
