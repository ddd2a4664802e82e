// What the files of the engine share: its packets, handshakes and peers.
#ifndef RETICK_UDP_STATE_H
#define RETICK_UDP_STATE_H

#include "net/wire.h"
#include "udp/cpace.h"
#include "udp/engine.h"
#include "udp/session.h"
#include "udp/ticket.h"

#include <retick/transport.h>

// ---- Packets

// A packet's first byte. A handshake opens with the runtime's own RT_HELLO, and may get its
// RT_REFUSAL, so that machines with and without this transport can tell each other so.
typedef enum rt_packet_kind {
    RT_COOKIE = 0x42, // nonce, cookie
    RT_INITIATION,    // cookie, Noise's first message, zeroes up to the size of a response
    RT_RESPONSE,      // nonce, Noise's second message
    RT_FINISH,        // nonce, Noise's third message, a record with the initiator's credentials
    RT_ANSWER,        // a record with the responder's credentials, or its refusal
    RT_DATA,          // a record with a datagram
    RT_NO_SESSION,    // the tag of a record that its receiver has no key for
    RT_GOODBYE,       // an empty record
} rt_packet_kind;

// Why a handshake failed. These numbers travel.
typedef enum rt_refusal {
    RT_ACCEPTED,
    RT_WRONG_KEY,
    RT_WRONG_PASSWORD,
    RT_ONE_PASSWORD,
    RT_NO_TICKET,
    RT_UNSIGNED_TICKET,
    RT_OTHERS_TICKET,
    RT_EXPIRED_TICKET,
    RT_TICKET_IN_USE,
    RT_ADDRESS_LIMIT,
    RT_PEER_LIMIT,
    RT_OTHER_PROTOCOL,
    RT_NOT_YET, // never sent: the handshake waits, as the answer may change
} rt_refusal;

// What each side says of itself once the handshake has ended. What it lacks is zero.
typedef struct rt_credentials {
    uint8_t refusal;
    uint8_t instance[8]; // random, so it tells a peer that moved from one that restarted
    uint8_t password_proof[RT_KEY_BYTES];
    uint8_t member_proof[RT_KEY_BYTES];
    rt_ticket ticket;
} rt_credentials;

// The payload of Noise's second message. That of the first is only a share.
typedef struct rt_response {
    uint8_t share[RT_SHARE_BYTES];
    uint8_t member_proof[RT_KEY_BYTES];
} rt_response;

enum {
    RT_UDP_PROTOCOL = 0x8001, // in a hello; the runtime's own numbers stay far below
    RT_NONCE_BYTES = 8,
    RT_COOKIE_BYTES = 8 + 16, // when it was issued, and a MAC
    RT_FIRST_MESSAGE_BYTES = RT_NOISE_FIRST_BYTES + RT_SHARE_BYTES,
    RT_RESPONSE_BYTES = 1 + RT_NONCE_BYTES + RT_NOISE_SECOND_BYTES + sizeof(rt_response),
    RT_FINISH_BYTES = 1 + RT_NONCE_BYTES + RT_NOISE_THIRD_BYTES + RT_RECORD_OVERHEAD_BYTES +
                      sizeof(rt_credentials),
    RT_COOKIE_LIFETIME_US = 10000000,
    RT_RATE_BUCKETS = 1024,
};

// ---- Handshakes and peers. Each struct starts with its peer's address.

typedef struct rt_identity {
    rtk_udp_public_key key;
    uint64_t instance;
    bool is_member; // it has the secret of the match that this machine is in, or was last in
    bool has_ticket;
    rt_ticket ticket;
} rt_identity;

typedef struct rt_exchange {
    rt_route route;
    uint64_t nonce; // a hash of Noise's first message
    uint64_t since_us;
    bool has_failed; // to read a message, so more attempts count toward the rate limit
    rt_noise noise;
    uint8_t password_key[RT_CPACE_KEY_BYTES];
    rt_session session;
    size_t size; // of the latest packet that it sent, which is kept for repeating
    uint8_t packet[RT_FINISH_BYTES];
} rt_exchange;

typedef struct rt_udp_peer {
    rtk_address address;
    rt_identity identity;
    uint64_t superseded; // the instance that used its ticket before
    // It sends with the first. Both sides may open one at once, so it receives with either.
    rt_session sessions[2];
    uint64_t opened_us, heard_us; // when its latest handshake began, and its latest record came
    uint64_t may_reopen_us;
    uint64_t held_until_us; // nothing is sent to it until then, or until the machine knows of it
    bool said_goodbye;
} rt_udp_peer;

// A peer that moved has both addresses, a new one only `to`, and one that was evicted only `from`.
typedef struct rt_peer_change {
    rtk_address from, to;
} rt_peer_change;

typedef struct rt_table {
    uint32_t count;
    size_t item_bytes;
    void *items[RTK_UDP_MAX_PEERS];
} rt_table;

struct rt_engine {
    rt_engine_desc desc;
    rt_memory memory;
    uint64_t now_us, swept_us, date_s;

    rt_key_pair keys;
    uint64_t instance;
    uint32_t max_per_address;
    size_t password_size;
    uint8_t password[RTK_UDP_MAX_PASSWORD_BYTES];
    bool has_lasting_key, has_pin, needs_tickets;
    rtk_udp_public_key pin, ticket_issuer, ticket_server;
    rtk_address pinned_address; // where the pinned key answered; no other key is trusted there
    rt_ticket ticket;

    bool is_hosting, has_secret; // as of the latest sync
    uint8_t secret[RTK_MATCH_SECRET_BYTES], fresh_secret[RTK_MATCH_SECRET_BYTES];
    rt_buffer changes; // rt_peer_change: what the next sync has to tell a host

    uint8_t cookie_key[RT_KEY_BYTES], bucket_key[16];
    uint64_t busy_until_us, bucket_busy_until_us[RT_RATE_BUCKETS];

    rt_table peers, outgoing, incoming;
    rtk_udp_peer_info peer_info;
};

static inline void rt_random_fill(const rt_engine *engine, void *bytes, size_t size) {
    engine->desc.random(engine->desc.context, bytes, size);
}

static inline void rt_send_packet(const rt_engine *engine, const rt_route *route,
                                  const rt_buffer *packet) {
    engine->desc.send(engine->desc.context, route, (rtk_bytes){packet->data, packet->size});
}

// limits.c. Items start zeroed and are wiped. Removing one moves the last to its index.
void *rt_table_find(const rt_table *table, const rtk_address *address);
void *rt_table_add(rt_engine *engine, rt_table *table, const rtk_address *address);
void rt_table_remove(rt_engine *engine, rt_table *table, void *item);
uint32_t rt_address_limit(const rt_engine *engine, const rtk_address *address);
// Whether the rate limits allow the cryptography of one more handshake, which this then counts.
bool rt_may_compute(rt_engine *engine, const rtk_address *address);
void rt_count_wrong_password(rt_engine *engine, const rtk_address *address);

// exchange.c: the steps that both sides of a handshake take.
void rt_start_noise(rt_engine *engine, rt_exchange *exchange, bool is_initiator);
uint64_t rt_nonce_of(const uint8_t message[RT_FIRST_MESSAGE_BYTES]);
// Leaves the share zero if there is no password.
void rt_start_password(rt_engine *engine, const rt_noise *noise, rt_cpace *cpace);
void rt_finish_password(rt_engine *engine, rt_exchange *exchange, const rt_cpace *cpace,
                        const uint8_t other_share[RT_SHARE_BYTES]);
// Starts the packet that the exchange keeps, and then sends it, and sends it again.
rt_buffer rt_begin_packet(rt_exchange *exchange, rt_packet_kind kind);
void rt_end_packet(const rt_engine *engine, rt_exchange *exchange, const rt_buffer *packet);
void rt_repeat_packet(const rt_engine *engine, const rt_exchange *exchange);
// Sends the runtime's hello or refusal.
void rt_send_plain(rt_engine *engine, const rt_route *route, rt_datagram_kind kind,
                   const rt_handshake *fields);
void rt_write_member_proof(const rt_engine *engine, uint8_t proof[RT_KEY_BYTES]);
bool rt_is_member(const rt_engine *engine, const rtk_udp_public_key *key,
                  const uint8_t proof[RT_KEY_BYTES]);
void rt_write_credentials(const rt_engine *engine, const rt_exchange *exchange, rt_refusal refusal,
                          rt_buffer *out);
rt_refusal rt_check_credentials(const rt_engine *engine, const rt_exchange *exchange,
                                const rt_credentials *credentials, rt_identity *identity);
void rt_note_refusal(const rt_engine *engine, const rtk_address *address, rt_refusal refusal);
rtk_ending rt_ending_of(rt_refusal refusal);

// peers.c
bool rt_is_live(const rt_engine *engine, const rt_udp_peer *peer);
// Whether it is the pinned server, or a member of its match.
bool rt_is_trusted(const rt_engine *engine, const rtk_address *address,
                   const rt_identity *identity);
// Gives the exchange's session to a peer, if the rules and the limits allow.
rt_refusal rt_admit_peer(rt_engine *engine, const rt_exchange *exchange,
                         const rt_identity *identity);
void rt_remove_peer(rt_engine *engine, rt_udp_peer *peer);
void rt_send_data(rt_engine *engine, rt_udp_peer *peer, rtk_bytes datagram);

// initiator.c. The functions that take a packet, past its kind, say whether it was of use.
size_t rt_outgoing_bytes(void);
// Starts a handshake unless there is one. Any datagram is sent when that has ended.
void rt_connect(rt_engine *engine, const rtk_address *to, const rtk_bytes *datagram);
bool rt_is_own_nonce(const rt_engine *engine, uint64_t nonce);
bool rt_take_refusal(rt_engine *engine, const rt_route *route, const rt_handshake *refusal);
bool rt_take_cookie(rt_engine *engine, const rt_route *route, rt_reader in);
bool rt_take_response(rt_engine *engine, const rt_route *route, rt_reader in);
bool rt_take_answer(rt_engine *engine, const rt_route *route, rt_reader in);
void rt_sweep_outgoing(rt_engine *engine);
void rt_report_refusals(rt_engine *engine, rtk_machine *machine);

// responder.c
size_t rt_incoming_bytes(void);
bool rt_take_hello(rt_engine *engine, const rt_route *route, const rt_handshake *hello);
bool rt_take_initiation(rt_engine *engine, const rt_route *route, rt_reader in);
bool rt_take_finish(rt_engine *engine, const rt_route *route, rt_reader in);
void rt_sweep_incoming(rt_engine *engine);

#endif
