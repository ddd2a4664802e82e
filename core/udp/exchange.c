// The steps of a handshake that both sides take, and the credentials that they end it with.
#include "udp/state.h"

#include <sodium.h>

static const char prologue[] = "retick udp 1";
#define PROLOGUE ((rtk_bytes){(const uint8_t *)prologue, sizeof prologue - 1})

void rt_start_noise(rt_engine *engine, rt_exchange *exchange, bool is_initiator) {
    rtk_udp_secret_key ephemeral;
    rt_random_fill(engine, &ephemeral, sizeof ephemeral);
    rt_noise_start(&exchange->noise, is_initiator, PROLOGUE, &ephemeral);
    sodium_memzero(&ephemeral, sizeof ephemeral);
    exchange->since_us = engine->now_us;
}

uint64_t rt_nonce_of(const uint8_t message[RT_FIRST_MESSAGE_BYTES]) {
    uint8_t hash[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(hash, message, RT_FIRST_MESSAGE_BYTES);
    rt_reader in = rt_reading(hash, sizeof hash);
    return rt_get_uint(&in, RT_NONCE_BYTES);
}

// ---- Packets

rt_buffer rt_begin_packet(rt_exchange *exchange, rt_packet_kind kind) {
    rt_buffer packet = rt_fixed(exchange->packet, sizeof exchange->packet);
    rt_put_uint(&packet, kind, 1);
    return packet;
}

void rt_end_packet(const rt_engine *engine, rt_exchange *exchange, const rt_buffer *packet) {
    exchange->size = packet->size;
    rt_repeat_packet(engine, exchange);
}

void rt_repeat_packet(const rt_engine *engine, const rt_exchange *exchange) {
    engine->desc.send(engine->desc.context, &exchange->route,
                      (rtk_bytes){exchange->packet, exchange->size});
}

typedef struct plain_sender {
    const rt_engine *engine;
    const rt_route *route;
} plain_sender;

static void send_on_route(void *context, const rtk_address *to, rtk_bytes packet) {
    const plain_sender *sender = context;
    sender->engine->desc.send(sender->engine->desc.context, &(rt_route){*to, sender->route->local},
                              packet);
}

void rt_send_plain(rt_engine *engine, const rt_route *route, rt_datagram_kind kind,
                   const rt_handshake *fields) {
    rt_transport transport = {.send = send_on_route, .context = &(plain_sender){engine, route}};
    rt_send_handshake(&transport, &route->remote, kind, fields);
}

// ---- Passwords

// The initiator's ephemeral key is new for each handshake, so it serves as CPace's session id.
static rt_cpace_inputs password_inputs(const rt_engine *engine, const rt_noise *noise) {
    const rtk_udp_public_key *session = noise->is_initiator ? &noise->e.public : &noise->re;
    return (rt_cpace_inputs){.password = {engine->password, engine->password_size},
                             .channel = PROLOGUE,
                             .session = {session->bytes, RT_KEY_BYTES}};
}

void rt_start_password(rt_engine *engine, const rt_noise *noise, rt_cpace *cpace) {
    *cpace = (rt_cpace){.share = {0}};
    if (engine->password_size) {
        rt_cpace_inputs inputs = password_inputs(engine, noise);
        rt_random_fill(engine, cpace->scalar, sizeof cpace->scalar);
        rt_cpace_start(cpace, &inputs);
    }
}

// After an invalid share the key is random, so that no proof can match it.
void rt_finish_password(rt_engine *engine, rt_exchange *exchange, const rt_cpace *cpace,
                        const uint8_t other_share[RT_SHARE_BYTES]) {
    rt_cpace_inputs inputs = password_inputs(engine, &exchange->noise);
    if (engine->password_size && !rt_cpace_finish(cpace, &inputs, exchange->noise.is_initiator,
                                                  other_share, exchange->password_key)) {
        rt_random_fill(engine, exchange->password_key, sizeof exchange->password_key);
    }
}

// It covers the handshake's hash, so it can't be relayed to another session.
static void write_password_proof(const rt_exchange *exchange, bool of_initiator,
                                 uint8_t proof[RT_KEY_BYTES]) {
    crypto_auth_hmacsha256_state mac;
    crypto_auth_hmacsha256_init(&mac, exchange->password_key, sizeof exchange->password_key);
    crypto_auth_hmacsha256_update(&mac, &(uint8_t){of_initiator}, 1);
    crypto_auth_hmacsha256_update(&mac, exchange->noise.h, sizeof exchange->noise.h);
    crypto_auth_hmacsha256_final(&mac, proof);
    sodium_memzero(&mac, sizeof mac);
}

static rt_refusal check_password(const rt_engine *engine, const rt_exchange *exchange,
                                 const uint8_t proof[RT_KEY_BYTES]) {
    bool has_password = !sodium_is_zero(proof, RT_KEY_BYTES);
    if (!has_password || !engine->password_size) {
        return has_password || engine->password_size ? RT_ONE_PASSWORD : RT_ACCEPTED;
    }
    uint8_t expected[RT_KEY_BYTES];
    write_password_proof(exchange, !exchange->noise.is_initiator, expected);
    return crypto_verify_32(proof, expected) == 0 ? RT_ACCEPTED : RT_WRONG_PASSWORD;
}

// ---- Credentials

// It covers the key that the handshake authenticates, so it is of no use to anyone else.
void rt_write_member_proof(const rt_engine *engine, uint8_t proof[RT_KEY_BYTES]) {
    memset(proof, 0, RT_KEY_BYTES);
    if (engine->has_secret) {
        crypto_auth_hmacsha256(proof, engine->keys.public.bytes, RT_KEY_BYTES, engine->secret);
    }
}

bool rt_is_member(const rt_engine *engine, const rtk_udp_public_key *key,
                  const uint8_t proof[RT_KEY_BYTES]) {
    return engine->has_secret &&
           crypto_auth_hmacsha256_verify(proof, key->bytes, RT_KEY_BYTES, engine->secret) == 0;
}

void rt_write_credentials(const rt_engine *engine, const rt_exchange *exchange, rt_refusal refusal,
                          rt_buffer *out) {
    rt_credentials credentials = {.refusal = (uint8_t)refusal};
    if (refusal == RT_ACCEPTED) {
        memcpy(credentials.instance, &engine->instance, sizeof credentials.instance);
        rt_write_member_proof(engine, credentials.member_proof);
        credentials.ticket = engine->ticket;
        if (engine->password_size) {
            write_password_proof(exchange, exchange->noise.is_initiator,
                                 credentials.password_proof);
        }
    }
    rt_seal_once(&exchange->session, RT_CREDENTIALS_COUNTER,
                 (rtk_bytes){(const uint8_t *)&credentials, sizeof credentials}, out);
}

static rt_refusal check_ticket(const rt_engine *engine, const rtk_udp_public_key *key,
                               const rt_ticket *ticket) {
    return !rt_is_ticket(ticket)                              ? RT_NO_TICKET
           : !rt_is_signed_by(ticket, &engine->ticket_issuer) ? RT_UNSIGNED_TICKET
           : !rt_same_key(&ticket->server, &engine->ticket_server) ||
                   !rt_same_key(&ticket->holder, key)
               ? RT_OTHERS_TICKET
               : RT_ACCEPTED;
}

rt_refusal rt_check_credentials(const rt_engine *engine, const rt_exchange *exchange,
                                const rt_credentials *credentials, rt_identity *identity) {
    const rtk_udp_public_key *key = &exchange->noise.rs;
    *identity = (rt_identity){.key = *key,
                              .is_member = rt_is_member(engine, key, credentials->member_proof)};
    memcpy(&identity->instance, credentials->instance, sizeof identity->instance);
    rt_refusal refusal = check_password(engine, exchange, credentials->password_proof);
    // The server that the tickets are for has none itself.
    if (refusal != RT_ACCEPTED || !engine->needs_tickets ||
        rt_same_key(key, &engine->ticket_server)) {
        return refusal;
    }
    refusal = check_ticket(engine, key, &credentials->ticket);
    identity->has_ticket = refusal == RT_ACCEPTED;
    identity->ticket = credentials->ticket;
    return refusal;
}

// ---- Refusals

static const struct {
    rtk_ending ending;
    const char *text;
} refusals[RT_NOT_YET] = {
    [RT_WRONG_KEY] = {RTK_ENDED_WRONG_KEY, "the peer does not have the expected key"},
    [RT_WRONG_PASSWORD] = {RTK_ENDED_WRONG_PASSWORD, "the two sides have different passwords"},
    [RT_ONE_PASSWORD] = {RTK_ENDED_WRONG_PASSWORD, "only one of the two sides has a password"},
    [RT_NO_TICKET] = {RTK_ENDED_BAD_TICKET, "a ticket is required, and none was shown"},
    [RT_UNSIGNED_TICKET] = {RTK_ENDED_BAD_TICKET,
                            "the ticket is not signed by the issuer that the host expects"},
    [RT_OTHERS_TICKET] = {RTK_ENDED_BAD_TICKET, "the ticket is for another server or player"},
    [RT_EXPIRED_TICKET] = {RTK_ENDED_TICKET_EXPIRED, "the ticket has expired"},
    [RT_TICKET_IN_USE] = {RTK_ENDED_BAD_TICKET, "another program has connected with this ticket"},
    [RT_ADDRESS_LIMIT] = {RTK_ENDED_ADDRESS_LIMIT, "too many peers share this IP address"},
    [RT_PEER_LIMIT] = {RTK_ENDED_FULL, "the socket has no room for another peer"},
    [RT_OTHER_PROTOCOL] = {RTK_ENDED_OTHER_PROTOCOL,
                           "the peer speaks another version of the protocol"},
};

void rt_note_refusal(const rt_engine *engine, const rtk_address *address, rt_refusal refusal) {
    rtk_udp_info *info = engine->desc.info;
    info->refusals++;
    info->refusal = refusals[refusal].text;
    info->refused_peer = *address;
}

rtk_ending rt_ending_of(rt_refusal refusal) {
    return refusals[refusal].ending;
}
