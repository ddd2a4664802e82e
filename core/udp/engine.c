// The engine's lifetime and settings, the routing of its packets, and its link with a machine.
#include "udp/state.h"

#include <retick/containers.h>

#include <sodium.h>

#define FAIL(status, ...) (rtk_text_format(problem, RTK_PROBLEM_BYTES, __VA_ARGS__), (status))

enum {
    SWEEP_US = 10000,
    SESSION_US = 120000000, // the silence after which a peer's keys are wiped
    REOPEN_US = 1000000,
    RENEW_AFTER_RECORDS = INT32_MAX,
};

static_assert(RTK_UDP_OVERHEAD_BYTES == 1 + RT_RECORD_OVERHEAD_BYTES, "the header says so");
static_assert(RT_MAX_PACKET_BYTES <= 1280 - 40 - 8, "it fits IPv6's smallest MTU");

// ---- Lifetime

static rtk_status configure(rt_engine *engine, const rtk_udp_security *given, char *problem) {
    rtk_udp_security security;
    if (!rt_copy_desc(&security, sizeof security, given)) {
        return FAIL(RTK_MISUSE, "the rtk_udp_security has no struct_size");
    }
    if (security.ticket && (security.key || security.ticket_issuer)) {
        return FAIL(RTK_MISUSE, "a ticket has its own key and issuer, so it can't be given with "
                                "`key` or `ticket_issuer`");
    }
    engine->password_size = security.password ? strlen(security.password) : 0;
    if (engine->password_size > sizeof engine->password) {
        return FAIL(RTK_LIMIT, "a password has at most %d bytes", RTK_UDP_MAX_PASSWORD_BYTES);
    }
    memcpy(engine->password, security.password ? security.password : "", engine->password_size);
    if (security.ticket &&
        !rt_read_ticket(security.ticket, &engine->ticket, &engine->keys.secret)) {
        return FAIL(RTK_BAD_DATA, "the text of the ticket is damaged, or is not a ticket");
    }
    if (security.key) {
        engine->keys.secret = *security.key;
    } else if (!security.ticket) {
        rt_random_fill(engine, &engine->keys.secret, sizeof engine->keys.secret);
    }
    engine->keys.public = rtk_udp_server_key(&engine->keys.secret);
    engine->has_lasting_key = security.key != NULL;
    engine->has_pin = security.server_key || security.ticket;
    engine->pin = security.server_key ? *security.server_key : engine->ticket.server;
    engine->needs_tickets = security.ticket_issuer || security.ticket;
    engine->ticket_issuer =
        security.ticket_issuer ? *security.ticket_issuer : engine->ticket.issuer;
    engine->ticket_server = security.ticket ? engine->ticket.server : engine->keys.public;
    engine->max_per_address =
        security.max_per_address < RTK_UDP_MAX_PEERS ? security.max_per_address : RTK_UDP_MAX_PEERS;
    return RTK_OK;
}

rtk_status rt_engine_create(const rt_engine_desc *desc, rt_engine **created,
                            char problem[RTK_PROBLEM_BYTES]) {
    rt_memory memory = {.allocator = desc->allocator};
    rt_engine *engine = rt_alloc(&memory, sizeof *engine);
    if (!engine) {
        return FAIL(RTK_NO_MEMORY, "out of memory");
    }
    engine->desc = *desc;
    engine->memory = memory;
    engine->changes = rt_growing(&engine->memory);
    engine->peers.item_bytes = sizeof(rt_udp_peer);
    engine->outgoing.item_bytes = rt_outgoing_bytes();
    engine->incoming.item_bytes = rt_incoming_bytes();
    rtk_status status = configure(engine, desc->security, problem);
    if (status != RTK_OK) {
        rt_engine_destroy(engine);
        return status;
    }
    rt_random_fill(engine, &engine->instance, sizeof engine->instance);
    rt_random_fill(engine, engine->cookie_key, sizeof engine->cookie_key);
    rt_random_fill(engine, engine->bucket_key, sizeof engine->bucket_key);
    rt_random_fill(engine, engine->fresh_secret, sizeof engine->fresh_secret);
    desc->info->key = engine->keys.public;
    *created = engine;
    return RTK_OK;
}

static void say_goodbye(const rt_engine *engine, const rt_udp_peer *peer) {
    uint8_t storage[RTK_UDP_OVERHEAD_BYTES];
    rt_buffer packet = rt_fixed(storage, sizeof storage);
    rt_put_uint(&packet, RT_GOODBYE, 1);
    rt_seal_once(peer->sessions, RT_GOODBYE_COUNTER, (rtk_bytes){0}, &packet);
    rt_send_packet(engine, &(rt_route){peer->address, peer->sessions[0].local}, &packet);
}

void rt_engine_destroy(rt_engine *engine) {
    if (!engine) {
        return;
    }
    while (engine->peers.count) {
        say_goodbye(engine, engine->peers.items[0]);
        rt_remove_peer(engine, engine->peers.items[0]);
    }
    while (engine->outgoing.count) {
        rt_table_remove(engine, &engine->outgoing, engine->outgoing.items[0]);
    }
    while (engine->incoming.count) {
        rt_table_remove(engine, &engine->incoming, engine->incoming.items[0]);
    }
    rt_buffer_free(&engine->changes);
    rt_memory memory = engine->memory;
    sodium_memzero(engine, sizeof *engine);
    rt_free(&memory, engine, sizeof *engine);
}

void rt_engine_advance(rt_engine *engine, uint64_t passed_us, uint64_t date_s) {
    // All that it times is over by then, and this keeps its clock from wrapping.
    engine->now_us += passed_us < SESSION_US ? passed_us : SESSION_US;
    engine->date_s = date_s;
    if (engine->now_us - engine->swept_us < SWEEP_US) {
        return;
    }
    engine->swept_us = engine->now_us;
    rt_sweep_outgoing(engine);
    rt_sweep_incoming(engine);
    for (uint32_t i = engine->peers.count; i-- > 0;) {
        rt_udp_peer *peer = engine->peers.items[i];
        if (engine->now_us - peer->heard_us >= SESSION_US) {
            rt_remove_peer(engine, peer);
        }
    }
}

// ---- Datagrams

void rt_engine_send(rt_engine *engine, const rtk_address *to, rtk_bytes datagram) {
    datagram.size = datagram.size < RT_MAX_PAYLOAD_BYTES ? datagram.size : RT_MAX_PAYLOAD_BYTES;
    rt_udp_peer *peer = rt_table_find(&engine->peers, to);
    if (peer) {
        rt_send_data(engine, peer, datagram);
    }
    if (!peer || peer->sessions[0].sent >= RENEW_AFTER_RECORDS) {
        rt_connect(engine, to, peer ? NULL : &datagram);
    }
}

// Replies go by the session that the peer last used, and so from the address that it last reached.
static bool open_data(rt_udp_peer *peer, rt_reader in, uint8_t *payload) {
    if (rt_open(&peer->sessions[0], in, payload)) {
        return true;
    }
    if (!rt_open(&peer->sessions[1], in, payload)) {
        return false;
    }
    rt_session used = peer->sessions[1];
    peer->sessions[1] = peer->sessions[0];
    peer->sessions[0] = used;
    sodium_memzero(&used, sizeof used);
    return true;
}

static bool take_data(rt_engine *engine, const rt_route *route, rt_reader in, uint8_t *payload) {
    if (in.left < RT_RECORD_OVERHEAD_BYTES || in.left >= RT_MAX_PACKET_BYTES) {
        return false;
    }
    rt_udp_peer *peer = rt_table_find(&engine->peers, &route->remote);
    if (peer && open_data(peer, in, payload)) {
        peer->heard_us = engine->now_us;
        return true;
    }
    // One of the two has restarted, or the sender has a new address.
    if (!rt_is_live(engine, peer) && !rt_table_find(&engine->outgoing, &route->remote)) {
        uint8_t storage[1 + 4];
        rt_buffer packet = rt_fixed(storage, sizeof storage);
        rt_put_uint(&packet, RT_NO_SESSION, 1);
        rt_put_uint(&packet, rt_tag_of((rtk_bytes){in.at, in.left}), 4);
        rt_send_packet(engine, route, &packet);
    }
    return false;
}

// This packet isn't authenticated, so the session stays in use while another one is opened.
static bool take_no_session(rt_engine *engine, const rt_route *route, rt_reader in) {
    rt_udp_peer *peer = rt_table_find(&engine->peers, &route->remote);
    uint32_t tag = (uint32_t)rt_get_uint(&in, 4);
    if (!peer || !rt_read_whole(&in) || engine->now_us < peer->may_reopen_us ||
        !rt_sent_recently(peer->sessions, tag)) {
        return false;
    }
    peer->may_reopen_us = engine->now_us + REOPEN_US;
    rt_connect(engine, &route->remote, NULL);
    return true;
}

// The keys stay, for records that this one has overtaken.
static bool take_goodbye(rt_engine *engine, const rt_route *route, rt_reader in) {
    rt_udp_peer *peer = rt_table_find(&engine->peers, &route->remote);
    for (size_t i = 0; peer && i < 2; i++) {
        if (rt_open_once(&peer->sessions[i], RT_GOODBYE_COUNTER, in, &(uint8_t){0}, 0)) {
            peer->said_goodbye = true;
            return true;
        }
    }
    return false;
}

static bool take_plain(rt_engine *engine, const rt_route *route, rtk_bytes packet) {
    rt_handshake fields;
    if (packet.size <= RT_CHECKSUM_BYTES || !rt_read_handshake(packet, &fields)) {
        return false;
    }
    return (packet.data[0] == RT_HELLO ? rt_take_hello : rt_take_refusal)(engine, route, &fields);
}

bool rt_may_hold_datagram(uint8_t first_byte) {
    return first_byte == RT_DATA;
}

bool rt_engine_receive(rt_engine *engine, const rt_route *route, rtk_bytes packet,
                       uint8_t payload[RT_MAX_PAYLOAD_BYTES], size_t *size) {
    rt_reader in = rt_reading(packet.data, packet.size);
    uint64_t kind = rt_get_uint(&in, 1);
    bool is_used = false;
    switch (kind) {
    case RT_HELLO:
    case RT_REFUSAL: is_used = take_plain(engine, route, packet); break;
    case RT_COOKIE: is_used = rt_take_cookie(engine, route, in); break;
    case RT_INITIATION: is_used = rt_take_initiation(engine, route, in); break;
    case RT_RESPONSE: is_used = rt_take_response(engine, route, in); break;
    case RT_FINISH: is_used = rt_take_finish(engine, route, in); break;
    case RT_ANSWER: is_used = rt_take_answer(engine, route, in); break;
    case RT_DATA: is_used = take_data(engine, route, in, payload); break;
    case RT_NO_SESSION: is_used = take_no_session(engine, route, in); break;
    case RT_GOODBYE: is_used = take_goodbye(engine, route, in); break;
    default: break;
    }
    engine->desc.info->dropped += !is_used;
    bool has_datagram = is_used && kind == RT_DATA;
    *size = has_datagram ? packet.size - RTK_UDP_OVERHEAD_BYTES : 0;
    return has_datagram;
}

// ---- The machine

void rt_engine_report(rt_engine *engine, rtk_machine *machine) {
    static const rtk_address none;
    for (uint32_t i = 0; i < RT_COUNT(engine->changes, rt_peer_change); i++) {
        const rt_peer_change *change = &RT_ITEMS(engine->changes, rt_peer_change)[i];
        const rtk_address *to = rt_same_address(&change->to, &none) ? NULL : &change->to;
        if (!rt_same_address(&change->from, &none)) {
            rtk_machine_peer_moved(machine, &change->from, to);
        }
        if (to) {
            rtk_machine_peer_replaced(machine, to);
            rt_udp_peer *peer = rt_table_find(&engine->peers, to);
            if (peer) {
                peer->held_until_us = 0;
            }
        }
    }
    engine->changes.size = 0;
    rt_report_refusals(engine, machine);
}

// The latest secret is kept after its match, so that a player can rejoin at another host.
static void learn_secret(rt_engine *engine, rtk_machine *machine) {
    const uint8_t *secret = rtk_machine_match_secret(machine, engine->fresh_secret);
    if (secret) {
        engine->has_secret = true;
        memcpy(engine->secret, secret, sizeof engine->secret);
        if (sodium_memcmp(secret, engine->fresh_secret, sizeof engine->secret) == 0) {
            rt_random_fill(engine, engine->fresh_secret, sizeof engine->fresh_secret);
        }
    }
}

void rt_engine_sync(rt_engine *engine, rtk_machine *machine) {
    const rtk_machine_info *info = rtk_machine_get_info(machine);
    engine->is_hosting = info->hosting;
    // While it hosted it admitted strangers, and it must not now join one of them.
    rt_udp_peer *server = engine->has_pin && !info->hosting && info->state != RTK_IDLE
                              ? rt_table_find(&engine->peers, &info->server)
                              : NULL;
    if (server && !rt_is_trusted(engine, &server->address, &server->identity)) {
        rt_remove_peer(engine, server);
    }
    learn_secret(engine, machine);
    rt_engine_report(engine, machine);
}
