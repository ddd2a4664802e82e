// The first scripted peer as the server of a machine that joins. It runs a real match, from which
// it takes its worlds and records.
#ifndef RETICK_TESTS_SCRIPTED_SERVER_H
#define RETICK_TESTS_SCRIPTED_SERVER_H

#include "rig/scripted_peer.h"

enum {
    MATCH_ID = 55,
    LINK_KEY = 66,
    SERVER_TIMEOUT_US = 1000000,
    SEND_INTERVAL_US = 2000,
    RETRY_US = 100000
};

// Every test is near the wrap of the ticks.
#define FIRST_TICK (UINT32_MAX - 20)

static Peer *const server = &peers[0];
static rtk_match *server_match;
static rt_roster settled;
static rt_roster next; // tests change this, and the next record has the changes
static uint32_t settled_tick, counted_before;

static inline void stop_server(void *unused) {
    (void)unused;
    rtk_match_destroy(server_match);
    server_match = NULL;
    rt_roster_free(&settled, &peer_memory);
    rt_roster_free(&next, &peer_memory);
    settled = next = (rt_roster){0};
}

// Runs the next tick with the commands of `record`, and appends its record. A `check` damages the
// hash.
static inline void run_tick(rtk_record record, rt_buffer *out) {
    record.struct_size = sizeof record;
    record.tick = ++settled_tick;
    record.players = next.players;
    record.inputs = next.inputs;
    rtk_match_step(server_match, &record);
    record.version = next.version;
    record.check ^= (uint32_t)hash_of(server_match);
    rt_write_record(server_match, &settled, &record, out);
    rt_write_counts(&next, rt_changed_counts(&settled, &next), out);
    rt_roster_copy(&settled, &next);
}

static inline void skip_record(void) {
    uint8_t storage[256];
    rt_buffer unsent = rt_fixed(storage, sizeof storage);
    run_tick((rtk_record){0}, &unsent);
}

static inline void write_record(rtk_record record) {
    uint8_t storage[256];
    rt_buffer body = rt_fixed(storage, sizeof storage);
    run_tick(record, &body);
    rt_outbound_write(&server->link.out, RT_RECORD, rt_bytes_of(&body));
}

static inline void write_world_of(const rtk_world *world) {
    rt_buffer body = rt_growing(&peer_memory);
    rtk_bytes saved = save(world);
    rt_write_roster(&settled, UINT64_MAX, &body);
    rt_put_bytes(&body, saved.data, saved.size);
    rt_outbound_write(&server->link.out, RT_WORLD, rt_bytes_of(&body));
    rt_buffer_free(&body);
}

static inline void write_world(void) {
    const rtk_world *world = rtk_match_snapshot(server_match);
    write_world_of(world);
    rtk_world_release(world);
}

static inline void encode_welcome(Welcome welcome, rt_buffer *body) {
    rt_put_uint(body, MATCH_ID, 8);
    rt_put_uint(body, settled_tick, 4);
    rt_put_varint(body, welcome.player_slot);
    rt_put_uint(body, welcome.resumed, 1);
    rt_put_uint(body, welcome.commands_taken, 2);
    rt_put_varint(body, SERVER_TIMEOUT_US);
    rt_put_varint(body, welcome.epoch);
    rt_put_uint(body, welcome.identity, 8);
    if (rtk_game_get_info(machine_game)->host_migration) {
        rt_put_uint(body, welcome.epoch_id, 8);
    }
}

static inline void write_welcome(Welcome welcome) {
    uint8_t storage[64];
    rt_buffer body = rt_fixed(storage, sizeof storage);
    encode_welcome(welcome, &body);
    rt_outbound_write(&server->link.out, RT_WELCOME, rt_bytes_of(&body));
}

static inline void write_membership(const rt_membership *membership) {
    rt_buffer body = rt_growing(&peer_memory);
    rt_write_membership(membership, &body);
    rt_outbound_write(&server->link.out, RT_MEMBERSHIP, rt_bytes_of(&body));
    rt_buffer_free(&body);
}

// Sends what was written, and has the machine handle it with no time passing.
static inline void hand_over(void) {
    flush(server);
    elapse(0);
}

static inline void confirm(rtk_record record) {
    write_record(record);
    hand_over();
}

// The machine says hello to a server whose match has all its players.
static inline void start_joining(const rtk_game *game, rtk_join_desc desc) {
    stop_server(NULL);
    start_machine(game, false);
    on_close(stop_server, NULL);
    settled_tick = FIRST_TICK - 1;
    rtk_match_desc match = {sizeof match, game, .first_tick = settled_tick};
    cr_assert_eq(rtk_match_create(&match, &server_match), RTK_OK);
    rt_roster_init(&settled, &peer_memory, game);
    rt_roster_init(&next, &peer_memory, game);
    next.players = UINT64_MAX >> (64 - rtk_game_get_info(game)->max_players);
    skip_record();
    desc.struct_size = sizeof desc;
    cr_assert_eq(rtk_machine_join(machine, &desc), RTK_OK);
    elapse(0);
}

// Answers the latest hello, and waits for the machine's JOIN.
static inline void challenge(void) {
    cr_assert(send_handshake(server, RT_CHALLENGE,
                             (rt_handshake){.nonce = server->fields.nonce, .key = LINK_KEY}));
    open_link(server, RT_SERVER_DATA, LINK_KEY);
    counted_before = server->data_count;
    take_handshakes(server);
    elapse(0);
    cr_assert_str_eq(take_handshakes(server), "join");
}

// Waits for the machine's next datagram, and tells it that this arrived so many ticks after the
// settled one. A clock that starts from this is about 0.6 ticks further ahead.
static inline void report_arrival(uint32_t ticks_ahead) {
    for (uint32_t before = server->data_count; server->data_count == before;) {
        cr_assert_neq(machine_info()->state, RTK_IDLE);
        elapse(SEND_INTERVAL_US);
    }
    uint8_t storage[4];
    rt_buffer extra = rt_fixed(storage, sizeof storage);
    rt_put_uint(&extra, (uint64_t)(settled_tick + ticks_ahead) * 64, 3);
    rt_put_uint(&extra, server->data_count - counted_before, 1);
    flush_with(server, rt_bytes_of(&extra));
    elapse(0);
}

// Takes a machine that has said hello as far as predicting this many ticks.
static inline void admit(Welcome welcome, uint32_t ticks_ahead) {
    challenge();
    write_welcome(welcome);
    write_world();
    hand_over();
    report_arrival(ticks_ahead);
    cr_assert_eq(machine_info()->state, RTK_PLAYING);
}

// The machine is player 1 of the small game.
static inline void start_playing(rtk_join_desc desc, uint32_t ticks_ahead) {
    start_joining(small_game((rtk_game_desc){0}), desc);
    admit((Welcome){.player_slot = desc.spectator ? 3 : 0}, ticks_ahead);
}

static inline int32_t ticks_predicted(void) {
    return rtk_ticks_after(machine_info()->predicted_tick, machine_info()->confirmed_tick);
}

static inline bool has_ended(rtk_ending ending) {
    return machine_info()->state == RTK_IDLE && machine_info()->ending == ending;
}

#endif
