// Whom a server admits, to which player slot, and how their connections end.
#include "net/peer.h"
#include "rig/scripted_client.h"

#include "machine/machine.h"

TestSuite(admission, .fini = close_rig);

enum {
    TIMEOUT_TICKS = 20,
    TIMEOUT_US = TIMEOUT_TICKS * TICK_US
};

static Peer *const dan = &peers[3];

static void start(uint32_t max_players) {
    host_dedicated(small_game((rtk_game_desc){.max_players = max_players}),
                   (rtk_hosting_desc){.timeout_us = TIMEOUT_US, .first_command = 500});
}

// The peers in the mask keep their connections alive meanwhile.
static void run_with(uint32_t alive, uint32_t ticks) {
    for (uint32_t tick = 0; tick < ticks; tick++) {
        for (size_t i = 0; i < COUNT(peers); i++) {
            if (alive >> i & 1) {
                flush(&peers[i]);
            }
        }
        elapse_ticks(1);
    }
}

static uint32_t slot_for(Peer *peer, uint64_t token) {
    return connect_as(peer, (rt_handshake){.token = token}).player_slot;
}

Test(admission, handshake_refusals_name_the_attempt_and_the_reason) {
    start(1);
    rt_handshake hello = {RT_PROTOCOL + 1, rtk_game_get_info(machine_game)->schema + 1, .nonce = 9};
    cr_expect(send_handshake(ann, RT_HELLO, hello));
    cr_expect(ann->fields.nonce == 9 && ann->fields.ending == RTK_ENDED_OTHER_PROTOCOL);
    hello.protocol--;
    cr_expect(send_handshake(ann, RT_HELLO, hello));
    cr_expect(ann->fields.nonce == 9 && ann->fields.ending == RTK_ENDED_OTHER_SCHEMA);
    expect_text(take_handshakes(ann), "refusal refusal");

    uint64_t match = enter(ann, 1).match;
    cr_expect_eq(ask_to_join(bob, (rt_handshake){.token = 2}), RTK_ENDED_FULL);
    cr_expect_eq(ask_to_join(ann, (rt_handshake){.token = 1, .match = ~match}), RTK_ENDED_CLOSED);
    cr_expect_eq(ask_to_join(ann, (rt_handshake){.token = 1, .match = match}), RTK_NOT_ENDED);
}

Test(admission, handshake_challenges_last_ten_seconds_and_open_one_connection) {
    start(3);
    elapse_ticks(3);
    rt_handshake first = challenged(ann, (rt_handshake){.token = 1});
    rt_handshake second = challenged(bob, (rt_handshake){.token = 2});
    elapse(10000000);
    rt_handshake forged = first;
    forged.issued++;
    cr_expect(!send_handshake(ann, RT_JOIN, forged));
    cr_expect(!send_handshake(cat, RT_JOIN, first));
    cr_expect(send_handshake(ann, RT_JOIN, first));
    for (int i = 1; i < RT_SPENT_KEYS; i++) {
        ask_to_join(cat, (rt_handshake){.token = 3});
    }
    cr_expect(!repeat_latest(ann) && !repeat_latest(cat));
    elapse(1);
    cr_expect(!send_handshake(bob, RT_JOIN, second));
}

Test(admission, a_join_is_ignored_once_a_later_one_with_its_token_or_address_has_come) {
    const struct {
        Peer *from;
        uint64_t token, earlier_us;
        bool admitted;
    } cases[] = {{ann, 2, 1, false}, {bob, 1, 1, false}, {bob, 2, 1, true}, {ann, 1, 0, true}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        start(3);
        rt_handshake delayed = challenged(cases[i].from, (rt_handshake){.token = cases[i].token});
        elapse(cases[i].earlier_us);
        ask_to_join(ann, (rt_handshake){.token = 1});
        cr_expect_eq(send_handshake(cases[i].from, RT_JOIN, delayed), cases[i].admitted, "case %zu",
                     i);
    }
}

Test(admission, reconnect_prefers_its_own_slot_then_a_free_one_then_the_longest_absent_players) {
    start(4);
    for (uint32_t i = 0; i < 4; i++) {
        cr_expect_eq(enter(&peers[i], i + 1).player_slot, i);
    }
    // Bob falls silent, then Ann, and then Cat. Dan leaves.
    run_with(0xd, 1);
    run_with(0xc, 1);
    run_with(0xc, 1);
    run_with(0x8, TIMEOUT_TICKS + 1);
    send_close(dan, RTK_ENDED_LEFT);
    cr_expect_eq(slot_for(cat, 3), 2);
    cr_expect_eq(slot_for(&peers[4], 5), 3);
    cr_expect_eq(slot_for(&peers[5], 6), 1);
    cr_expect_eq(slot_for(bob, 2), 0);
    cr_expect_eq(ask_to_join(ann, (rt_handshake){.token = 1}), RTK_ENDED_FULL);
}

Test(admission, a_program_that_restarts_at_an_address_displaces_the_player_there) {
    start(3);
    enter(ann, 1);
    enter(bob, 2);
    cr_expect_eq(slot_for(bob, 3), 2);
    cr_expect_eq(server_players(), 1);
    // Even a player whose datagram has only just arrived makes room.
    flush(ann);
    ask_to_join(cat, (rt_handshake){.token = 2});
    cr_expect_eq(slot_for(ann, 4), 0);

    // One who has left stays so, and its slot stays the first choice.
    start(3);
    enter(ann, 1);
    send_close(ann, RTK_ENDED_LEFT);
    cr_expect_eq(slot_for(ann, 2), 0);
}

Test(admission, spectators_have_64_slots_of_their_own) {
    start(2);
    for (uint32_t i = 0; i < RTK_MAX_SPECTATORS; i++) {
        bob->address.bytes[1] = (uint8_t)i;
        cr_assert_eq(ask_to_join(bob, (rt_handshake){.token = 100 + i, .spectator = true}), 0);
    }
    cr_expect_eq(ask_to_join(cat, (rt_handshake){.token = 1, .spectator = true}), RTK_ENDED_FULL);
    cr_expect_eq(spectate(cat, 100).player_slot, 2);
    cr_expect_eq(spectate(dan, 163).player_slot, 65);
    send_message(cat, RT_READY, NO_BYTES);
    send_message(dan, RT_READY, NO_BYTES);
    cr_expect_eq(enter(ann, 1).player_slot, 0);
    cr_expect_eq(server_players(), 1);

    // With 64 players, a spectator's slot is past the bits that stand for players.
    start(RTK_MAX_PLAYERS);
    enter(ann, 1);
    cr_expect_eq(spectate(bob, 2).player_slot, 64);
    send_close(bob, RTK_ENDED_LEFT);
    elapse_ticks(1);
    cr_expect_eq(server_players(), 1);
}

static uint8_t first_input;

static void keep_first_input(const rtk_note *note) {
    if (note->kind == RTK_NOTE_CONFIRMED) {
        first_input = note->record->inputs[0];
    }
}

Test(admission, reconnect_keeps_the_command_count_and_until_the_timeout_the_input_and_the_seat) {
    start(1);
    watch = keep_first_input;
    elapse_ticks(2);
    Welcome welcome = enter(ann, 1);
    cr_expect(welcome.tick == 2 && !welcome.resumed && welcome.commands_taken == 500 &&
              welcome.timeout_us == TIMEOUT_US && welcome.epoch == 0);
    send_inputs(ann, 1, BYTES(1, 7));
    send_command(ann, 0, encoded(RTK_DEFAULT(Nod)));
    elapse_ticks(1);

    welcome = connect_as(ann, (rt_handshake){.token = 1});
    cr_expect(welcome.resumed && welcome.commands_taken == 501);
    cr_expect(server_players() == 1 && first_input == 7);

    elapse_ticks(TIMEOUT_TICKS);
    cr_expect(server_players() == 0 && first_input == 0);
    welcome = enter(bob, 1);
    cr_expect(welcome.resumed && welcome.commands_taken == 501);
    cr_expect(server_players() == 1 && first_input == 0);

    send_inputs(bob, 1, BYTES(1, 7));
    elapse_ticks(1);
    welcome = enter(bob, 2);
    cr_expect(!welcome.resumed && welcome.commands_taken == 500);
    cr_expect(server_players() == 1 && first_input == 0);
}

Test(admission, a_slot_that_changes_hands_between_two_ticks_is_empty_for_one) {
    start(2);
    enter(ann, 1);
    enter(bob, 2);
    send_close(bob, RTK_ENDED_LEFT);
    ask_to_join(cat, (rt_handshake){.token = 3});
    send_message(cat, RT_READY, NO_BYTES);
    elapse_ticks(1);
    cr_expect_eq(server_players(), 1);
    elapse_ticks(1);
    cr_expect_eq(server_players(), 3);
}

Test(admission, the_first_tick_waits_for_enough_players_who_have_the_world) {
    host_dedicated(adapter_game((rtk_adapter){.min_players = 2, .max_players = 3}),
                   (rtk_hosting_desc){0});
    cr_expect_eq(enter(ann, 1).timeout_us, 10000000);
    spectate(dan, 4);
    send_message(dan, RT_READY, NO_BYTES);
    slot_for(bob, 2);
    elapse_ticks(2);
    cr_expect(server_tick() == 0 && machine_info()->ticks_run == 0);
    cr_expect_eq(ann->extra_size, 0, "a clock would run ahead of the match");
    send_message(bob, RT_READY, NO_BYTES);
    elapse_ticks(1);
    cr_expect(server_tick() == 1 && server_players() == 3);
    // The match goes on with fewer, and takes more.
    send_close(ann, RTK_ENDED_LEFT);
    elapse_ticks(1);
    cr_expect(server_tick() == 2 && server_players() == 2);
    cr_expect_eq(slot_for(cat, 3), 0);
}

Test(admission, a_fixed_roster_later_admits_only_spectators_and_players_who_are_still_connected) {
    host_dedicated(adapter_game((rtk_adapter){.flags = RTK_FIXED_ROSTER, .max_players = 2}),
                   (rtk_hosting_desc){0});
    enter(ann, 1);
    enter(bob, 2);
    cr_expect_eq(server_players(), 3);
    cr_expect_eq(spectate(cat, 3).player_slot, 2);
    cr_expect_eq(slot_for(ann, 1), 0);
    send_close(bob, RTK_ENDED_LEFT);
    cr_expect_eq(ask_to_join(bob, (rt_handshake){.token = 2}), RTK_ENDED_FULL);
    cr_expect_eq(ask_to_join(dan, (rt_handshake){.token = 4}), RTK_ENDED_FULL);
}

Test(admission, a_player_is_dropped_after_the_timeout_and_told_so_if_it_sends_again) {
    start(2);
    enter(ann, 1);
    flush(ann);
    elapse_ticks(TIMEOUT_TICKS);
    cr_expect(repeat_latest(ann), "a duplicate is harmless, but is no sign of life");
    cr_expect_eq(server_players(), 1);
    elapse_ticks(1);
    cr_expect_eq(server_players(), 0);
    cr_expect_null(machine->server->peers[0]->link.out.bytes.data, "its stream is kept");
    uint32_t data_count = ann->data_count;
    expect_text(take_handshakes(ann), "");
    cr_expect(!flush(ann));
    expect_text(take_handshakes(ann), "close");
    cr_expect_eq(ann->fields.ending, RTK_ENDED_TIMEOUT);
    elapse_ticks(1);
    cr_expect_eq(ann->data_count, data_count);
}

Test(admission, stall_recovery_counts_a_quarter_second_of_a_servers_own_stall) {
    start(2);
    enter(ann, 1);
    uint32_t tick = server_tick();
    flush(ann);
    elapse(60000000);
    cr_expect_eq(server_tick() - tick, 12);
    elapse(TICK_US / 2);
    cr_expect(server_tick() - tick == 13 && server_players() == 1);
}

Test(admission, a_player_who_falls_too_far_behind_is_dropped) {
    start(2);
    enter(ann, 1);
    // 64 MiB of records would take too long, so the limit is lowered to what is waiting.
    rt_peer *peer = machine->server->peers[0];
    cr_expect(peer->max_backlog > 64 << 20 && peer->max_backlog < 65 << 20);
    peer->max_backlog = rt_outbound_backlog(&peer->link.out);
    elapse_ticks(1);
    cr_expect_eq(server_players(), 1);
    elapse_ticks(1);
    cr_expect_eq(server_players(), 0);
}

Test(admission, handshake_keys_and_addresses_must_both_match_for_a_datagram_to_count) {
    start(3);
    enter(ann, 1);
    enter(bob, 2);
    cr_expect(flush(bob));
    cr_expect(!deliver(ann, (rtk_bytes){bob->sent, bob->sent_size}));
    cr_expect(!send_handshake(ann, RT_CLIENT_CLOSE, (rt_handshake){.key = bob->link.key}));
    uint8_t storage[16];
    rt_buffer other = rt_fixed(storage, sizeof storage);
    rt_put_uint(&other, RT_CLIENT_DATA, 2);
    rt_append_checksum(&other, bob->link.key);
    cr_expect(!deliver(bob, rt_bytes_of(&other)), "it has the checksum of a close, but is none");
    other.size = 0;
    rt_put_uint(&other, RT_CLIENT_CLOSE, 3);
    rt_append_checksum(&other, bob->link.key);
    cr_expect(!deliver(bob, rt_bytes_of(&other)), "a close is shorter");
    static const uint8_t too_much[RT_MAX_EXTRA_BYTES + 1];
    cr_expect(!flush_with(bob, (rtk_bytes){too_much, sizeof too_much}));
    cr_expect(!send_probe(bob, 1, (rt_probe){.kind = RT_PROBE}), "the game has no host migration");
    elapse_ticks(1);
    cr_expect_eq(server_players(), 3);

    cr_expect(send_close(bob, RTK_ENDED_LEFT));
    cr_expect(!repeat_latest(bob) && !flush(bob));
    expect_text(take_handshakes(bob), "");
}

Test(admission, a_server_that_closes_tells_all_who_have_not_left_themselves) {
    start(4);
    enter(ann, 1);
    enter(bob, 2);
    enter(cat, 3);
    send_close(cat, RTK_ENDED_LEFT);
    run_with(0x1, TIMEOUT_TICKS + 1);
    spectate(dan, 4);
    rtk_machine_leave(machine);
    for (Peer *peer = ann; peer <= dan; peer++) {
        expect_text(take_handshakes(peer), peer == cat ? "" : "close");
        cr_expect(peer == cat || peer->fields.ending == RTK_ENDED_CLOSED);
    }
}
