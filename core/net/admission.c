// Admits clients. The server keeps no state for a client until it has proved, by using the key from
// a challenge, that it receives what is sent to its address.
#include "net/peer.h"

#include "world/secrets.h"

enum {
    CHALLENGE_LIFETIME_US = 10000000
};

static uint64_t key_for(const rt_server *server, const rtk_address *address,
                        const rt_handshake *fields) {
    uint64_t secret = rt_derive(server->endpoint.entropy, "challenge", fields->issued);
    return rt_keyed_hash(secret, fields->nonce, (rtk_bytes){address->bytes, sizeof *address});
}

static bool refuse(rt_server *server, const rtk_address *to, uint64_t nonce, rtk_ending ending) {
    rt_send_handshake(&server->endpoint.transport, to, RT_REFUSAL,
                      &(rt_handshake){.nonce = nonce, .ending = ending});
    return true;
}

bool rt_answer_hello(rt_server *server, const rtk_address *from, const rt_handshake *hello) {
    if (hello->protocol != RT_PROTOCOL) {
        return refuse(server, from, hello->nonce, RTK_ENDED_OTHER_PROTOCOL);
    }
    if (hello->schema != server->endpoint.game->info.schema) {
        return refuse(server, from, hello->nonce, RTK_ENDED_OTHER_SCHEMA);
    }
    rt_handshake challenge = {
        .nonce = hello->nonce, .issued = server->age_us, .salt = server->admissions.salt};
    challenge.key = key_for(server, from, &challenge);
    rt_send_handshake(&server->endpoint.transport, from, RT_CHALLENGE, &challenge);
    return true;
}

static size_t peer_bytes(const rt_server *server) {
    return sizeof(rt_peer) + (RT_INPUT_RING + 1) * (size_t)server->endpoint.game->info.input_size;
}

rt_peer *rt_peer_create(rt_server *server, uint32_t player_slot, uint64_t ticket,
                        const uint8_t *input) {
    rt_peer *peer = rt_alloc(server->endpoint.memory, peer_bytes(server));
    if (peer) {
        peer->player_slot = player_slot;
        peer->ticket = ticket;
        peer->input_tick = server->world->tick;
        memcpy(rt_peer_input(server, peer, RT_INPUT_RING), input,
               server->endpoint.game->info.input_size);
        rt_peer_free(server, server->peers[player_slot]);
        server->peers[player_slot] = peer;
        server->peer_end = player_slot < server->peer_end ? server->peer_end : player_slot + 1;
    }
    return peer;
}

void rt_peer_free(rt_server *server, rt_peer *peer) {
    if (peer && peer->viewer) {
        server->match->simulation->close_viewer(peer->viewer);
    }
    if (peer) {
        rt_link_close(&peer->link);
        rt_free(server->endpoint.memory, peer, peer_bytes(server));
    }
}

void rt_send_close(const rt_server *server, const rt_peer *peer, rtk_ending ending) {
    rt_send_handshake(&server->endpoint.transport, &peer->link.peer, RT_SERVER_CLOSE,
                      &(rt_handshake){.key = peer->link.key, .ending = ending});
}

void rt_send_shutdown(const rt_server *server, const rtk_address *to, uint64_t key) {
    const rt_transport *transport = &server->endpoint.transport;
    if (server->merge.has_yielded) {
        rt_send_probe(transport, to, key,
                      &(rt_probe){.kind = RT_REDIRECT, .host = server->merge.rival.address});
    } else {
        rt_send_handshake(transport, to, RT_SERVER_CLOSE,
                          &(rt_handshake){.key = key, .ending = RTK_ENDED_CLOSED});
    }
}

void rt_disconnect(rt_server *server, rt_peer *peer, rt_peer_state state) {
    peer->state = state;
    if (peer->viewer) {
        server->match->simulation->forget_rows(peer->viewer);
    }
    rt_link_close(&peer->link);
    if (rt_roster_has(&server->settled, peer->player_slot)) {
        server->leaving |= UINT64_C(1) << peer->player_slot;
    }
    rt_lose_peer(server, peer);
}

// A player who goes and comes back within one pause has missed no tick, and so never leaves.
static bool returns_in_pause(const rt_server *server, const rt_handshake *join,
                             uint32_t player_slot) {
    const rt_peer *before = server->peers[player_slot];
    return rt_is_paused(&server->pause) && rt_roster_has(&server->settled, player_slot) && before &&
           before->ticket == join->ticket && !before->is_newcomer;
}

// With a fixed roster, a player can only resume a connection that the server hasn't dropped.
static bool is_too_late(const rt_server *server, const rt_handshake *join, uint32_t player_slot) {
    return server->endpoint.game->info.fixed_roster && !server->waiting && !join->spectator &&
           !rt_holds_player_slot(server->peers[player_slot]) &&
           !returns_in_pause(server, join, player_slot);
}

// A JOIN that is a duplicate, or was overtaken by a later attempt, must not open a connection.
static bool is_outdated(const rt_server *server, const rtk_address *from,
                        const rt_handshake *join) {
    for (uint32_t i = 0; i < RT_SPENT_KEYS; i++) {
        if (server->spent_keys[i] == join->key) {
            return true;
        }
    }
    for (uint32_t i = 0; i < server->peer_end; i++) {
        const rt_peer *peer = server->peers[i];
        if (peer && peer->issued > join->issued &&
            (peer->ticket == join->ticket || rt_same_address(&peer->link.peer, from))) {
            return true;
        }
    }
    return false;
}

static void welcome(rt_server *server, rt_peer *peer, bool resumed) {
    rt_buffer body = rt_growing(server->endpoint.memory);
    rt_put_uint(&body, server->id, 8);
    rt_put_uint(&body, server->world->tick, 4);
    rt_put_varint(&body, peer->player_slot);
    rt_put_uint(&body, resumed, 1);
    rt_put_uint(&body, peer->commands_taken, 2);
    rt_put_varint(&body, server->timeout_us);
    rt_put_varint(&body, server->membership.epoch);
    rt_put_uint(&body, peer->approval.identity, 8);
    if (server->endpoint.game->info.host_migration) {
        rt_put_uint(&body, server->membership.epoch_id, 8);
    }
    rt_write_new_options(server, peer, &body);
    rt_outbound_write(&peer->link.out, RT_WELCOME, (rtk_bytes){body.data, body.size});
    rt_buffer_free(&body);
    peer->wants_world = peer->wants_membership = true;
    peer->has_returned = resumed;
    peer->idle_ticks_at_welcome = server->pause.idle_ticks;
    if (rt_is_paused(&server->pause)) {
        rt_send_pause(server, peer);
    }
}

static void add_peer(rt_server *server, uint32_t player_slot, const rtk_address *from,
                     const rt_handshake *join, const rt_approval *approval) {
    rt_peer *before = server->peers[player_slot];
    bool resumed =
        before && before->ticket == join->ticket && before->approval.identity == approval->identity;
    uint16_t commands_taken = resumed ? before->commands_taken : server->first_command;
    const uint8_t *input = (resumed && rt_holds_player_slot(before)) || rt_is_awaited(before)
                               ? rt_peer_input(server, before, RT_INPUT_RING)
                               : server->endpoint.game->default_input;
    if (returns_in_pause(server, join, player_slot)) {
        server->leaving &= ~(UINT64_C(1) << player_slot);
    }
    // A client that returns keeps its handles for the hidden entities that it still sees.
    rt_viewer *viewer = resumed ? before->viewer : NULL;
    if (viewer) {
        before->viewer = NULL;
    }
    rt_peer *peer = rt_peer_create(server, player_slot, join->ticket, input);
    if (viewer) {
        server->peers[player_slot]->viewer = viewer;
    }
    if (peer) {
        peer->issued = join->issued;
        peer->approval = *approval;
        peer->is_newcomer = player_slot < RTK_MAX_PLAYERS && server->leaving >> player_slot & 1;
        peer->commands_taken = commands_taken;
        rt_link_open(&peer->link, server->endpoint.memory, RT_SERVER_DATA, from, join->key);
        welcome(server, peer, resumed);
        rt_let_in(server, peer);
    }
    if (peer && join->spectator && approval->roles) {
        rt_give_spectator_roles(server, approval->identity, approval->roles);
        peer->approval.roles = 0; // so that reconnecting doesn't undo a later change
    }
}

bool rt_admit(rt_server *server, const rtk_address *from, rtk_bytes datagram, rt_handshake *join) {
    join->key = key_for(server, from, join);
    join->ticket = rt_derive(join->token, "ticket", 0);
    if (!join->ticket || !rt_has_valid_checksum(datagram, join->key) ||
        server->age_us - join->issued > CHALLENGE_LIFETIME_US || is_outdated(server, from, join)) {
        return false;
    }
    if (join->match && join->match != server->id) {
        return refuse(server, from, join->nonce, RTK_ENDED_CLOSED);
    }
    rt_approval approval;
    if (!rt_approve(server, from, join, &approval)) {
        return true;
    }
    // A restarted program has taken this address, so the earlier peer there is gone.
    for (uint32_t i = 0; i < server->peer_end; i++) {
        rt_peer *peer = server->peers[i];
        if (rt_is_connected(peer) && peer->ticket != join->ticket &&
            rt_same_address(&peer->link.peer, from)) {
            rt_disconnect(server, peer, RT_PEER_AWAY);
        }
    }
    uint32_t player_slot = 0;
    if (!rt_find_player_slot(server, join, approval.identity, &player_slot) ||
        is_too_late(server, join, player_slot)) {
        return refuse(server, from, join->nonce, RTK_ENDED_FULL);
    }
    if (!rt_replace_connection(server, from, join, player_slot)) {
        return true;
    }
    server->spent_keys[server->spent_count++ % RT_SPENT_KEYS] = join->key;
    add_peer(server, player_slot, from, join, &approval);
    return true;
}
