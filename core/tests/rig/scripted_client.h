// Scripted peers as the clients of a machine that hosts.
#ifndef RETICK_TESTS_SCRIPTED_CLIENT_H
#define RETICK_TESTS_SCRIPTED_CLIENT_H

#include "rig/scripted_peer.h"

RTK_MAYBE_UNUSED static Peer *const ann = &peers[0];
RTK_MAYBE_UNUSED static Peer *const bob = &peers[1];
RTK_MAYBE_UNUSED static Peer *const cat = &peers[2];

static inline void host_dedicated(const rtk_game *game, rtk_hosting_desc desc) {
    start_machine(game, true);
    desc.struct_size = sizeof desc;
    desc.dedicated = true;
    cr_assert_eq(rtk_machine_host(machine, &desc), RTK_OK);
}

static inline uint32_t server_tick(void) {
    return rtk_world_tick(rtk_machine_world(machine, RTK_WORLD_SERVER));
}

static inline uint64_t server_players(void) {
    return rtk_world_players(rtk_machine_world(machine, RTK_WORLD_SERVER));
}

// Says hello, and returns `join` with the server's challenge in it.
static inline rt_handshake challenged(Peer *peer, rt_handshake join) {
    static uint64_t nonce;
    rt_handshake hello = {RT_PROTOCOL, rtk_game_get_info(machine_game)->schema, .nonce = ++nonce};
    take_handshakes(peer);
    cr_assert(send_handshake(peer, RT_HELLO, hello));
    cr_assert_str_eq(take_handshakes(peer), "challenge");
    join.nonce = peer->fields.nonce;
    join.issued = peer->fields.issued;
    join.key = peer->fields.key;
    return join;
}

// Returns the reason of the refusal, if there is one.
static inline rtk_ending ask_to_join(Peer *peer, rt_handshake join) {
    join = challenged(peer, join);
    open_link(peer, RT_CLIENT_DATA, join.key);
    cr_assert(send_handshake(peer, RT_JOIN, join));
    cr_assert_eq(peer->fields.nonce, join.nonce);
    return *take_handshakes(peer) ? (rtk_ending)peer->fields.ending : RTK_NOT_ENDED;
}

// Joins, and runs the tick after which the server sends its welcome and its world.
static inline Welcome connect_as(Peer *peer, rt_handshake join) {
    cr_assert_eq(ask_to_join(peer, join), RTK_NOT_ENDED);
    elapse_ticks(1);
    rt_message message = {0};
    cr_assert(take_message(peer, &message) && message.kind == RT_WELCOME);
    rt_reader *in = &message.body;
    Welcome welcome;
    welcome.match = rt_get_uint(in, 8);
    welcome.tick = (uint32_t)rt_get_uint(in, 4);
    welcome.player_slot = (uint32_t)rt_get_varint(in);
    welcome.resumed = rt_get_uint(in, 1);
    welcome.commands_taken = (uint16_t)rt_get_uint(in, 2);
    welcome.timeout_us = rt_get_varint(in);
    welcome.epoch = rt_get_varint(in);
    welcome.identity = rt_get_uint(in, 8);
    welcome.epoch_id = rtk_game_get_info(machine_game)->host_migration ? rt_get_uint(in, 8) : 0;
    cr_assert(rt_read_whole(in));
    return welcome;
}

// Connects, reports that it is ready, and runs until it is in the match.
static inline Welcome enter(Peer *peer, uint64_t token) {
    Welcome welcome = connect_as(peer, (rt_handshake){.token = token});
    send_message(peer, RT_READY, NO_BYTES);
    elapse_ticks(2);
    return welcome;
}

static inline Welcome spectate(Peer *peer, uint64_t token) {
    return connect_as(peer, (rt_handshake){.token = token, .spectator = true});
}

static inline void send_command(Peer *peer, uint32_t tick, rtk_bytes command) {
    rt_buffer body = rt_growing(&peer_memory);
    rt_put_uint(&body, tick, 4);
    rt_put_bytes(&body, command.data, command.size);
    rt_outbound_write(&peer->link.out, RT_COMMAND, rt_bytes_of(&body));
    rt_buffer_free(&body);
    do {
        flush(peer);
    } while (peer->link.out.sent < rt_outbound_end(&peer->link.out));
}

// `runs` has a length and an input for each run of ticks, from the newest tick back.
static inline void send_inputs(Peer *peer, int32_t newest_ticks_ahead, rtk_bytes runs) {
    uint8_t storage[RT_MAX_EXTRA_BYTES];
    rt_buffer extra = rt_fixed(storage, sizeof storage);
    rt_put_uint(&extra, server_tick() + (uint32_t)newest_ticks_ahead, 2);
    rt_put_bytes(&extra, runs.data, runs.size);
    flush_with(peer, rt_bytes_of(&extra));
}

#endif
