// A client's connection: the handshake, its timeouts, reconnecting, and what ends its match.
#include "rig/scripted_server.h"

TestSuite(joining, .fini = close_rig);

static void greet(rtk_join_desc desc) {
    start_joining(small_game((rtk_game_desc){0}), desc);
    expect_text(take_handshakes(server), "hello");
}

static void elapse_retries(uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        elapse(RETRY_US);
    }
}

static bool refuse(uint64_t nonce, uint64_t ending) {
    return send_handshake(server, RT_REFUSAL, (rt_handshake){.nonce = nonce, .ending = ending});
}

Test(joining, handshake_steps_are_repeated_and_an_unanswered_challenge_is_given_up) {
    greet((rtk_join_desc){.token = 42, .spectator = true});
    rt_handshake hello = server->fields;
    cr_expect(hello.protocol == RT_PROTOCOL &&
              hello.schema == rtk_game_get_info(machine_game)->schema);
    elapse(RETRY_US - 1);
    expect_text(take_handshakes(server), "");
    elapse(1);
    expect_text(take_handshakes(server), "hello");
    elapse_retries(60);
    cr_expect_eq(server->fields.nonce, hello.nonce);

    take_handshakes(server);
    send_handshake(server, RT_CHALLENGE, (rt_handshake){.nonce = hello.nonce, .issued = 8});
    elapse(0);
    expect_text(take_handshakes(server), "join");
    rt_handshake join = server->fields;
    cr_expect(join.nonce == hello.nonce && join.issued == 8 && join.token && join.token != 42 &&
              !join.match && join.spectator && machine_info()->token == 42);
    cr_expect(!repeat_latest(server), "a second challenge is of no use, and closes nothing");
    elapse_retries(48);
    take_handshakes(server);
    elapse_retries(2);
    expect_text(take_handshakes(server), "join hello");
    cr_expect_neq(server->fields.nonce, hello.nonce);
    cr_expect(machine_info()->state == RTK_CONNECTING && machine_info()->reconnects == 0);
    cr_expect_eq(server->data_count, 0);
}

Test(joining, handshake_answers_count_only_from_the_server_for_this_attempt_and_in_turn) {
    greet((rtk_join_desc){0});
    uint64_t nonce = server->fields.nonce;
    cr_expect(!send_handshake(&peers[1], RT_CHALLENGE, (rt_handshake){.nonce = nonce}));
    cr_expect(!send_handshake(server, RT_CHALLENGE, (rt_handshake){.nonce = nonce + 1}));
    cr_expect(!refuse(nonce + 1, RTK_ENDED_FULL));
    cr_expect(!send_handshake(server, RT_SERVER_CLOSE, (rt_handshake){0}));
    uint8_t storage[32];
    rt_buffer damaged = rt_fixed(storage, sizeof storage);
    rt_put_uint(&damaged, RT_REFUSAL, 1);
    rt_put_uint(&damaged, nonce, 8);
    rt_buffer_reach(&damaged, 14);
    cr_expect(!deliver(server, rt_bytes_of(&damaged)));

    challenge();
    cr_expect(!send_handshake(server, RT_SERVER_CLOSE, (rt_handshake){.key = LINK_KEY + 1}));
    static const uint8_t too_much[RT_MAX_EXTRA_BYTES + 1];
    cr_expect(!flush_with(server, (rtk_bytes){too_much, sizeof too_much}));
    elapse(0);
    cr_expect_eq(machine_info()->state, RTK_CONNECTING);
    cr_expect(flush(server));
    cr_expect(!deliver(&peers[1], (rtk_bytes){server->sent, server->sent_size}));
    cr_expect(!refuse(nonce, RTK_ENDED_FULL));
    elapse(RETRY_US);
    cr_expect_eq(machine_info()->state, RTK_LOADING);
    expect_text(take_handshakes(server), "");

    // Once it has started over, the old connection's key opens nothing.
    send_close(server, RTK_ENDED_TIMEOUT);
    elapse(0);
    cr_expect(!flush(server) && !send_close(server, RTK_ENDED_CLOSED));
    cr_expect_eq(machine_info()->state, RTK_CONNECTING);
}

Test(joining, a_refusal_or_a_close_ends_the_match_with_a_reason_that_a_server_can_have) {
    for (uint32_t ending = 0; ending <= RTK_ENDED_LEFT_BEHIND + 1; ending++) {
        bool passed_on = ending == RTK_ENDED_FULL || ending == RTK_ENDED_OTHER_PROTOCOL ||
                         ending == RTK_ENDED_OTHER_SCHEMA;
        for (int stage = 0; stage < 3; stage++) {
            greet((rtk_join_desc){0});
            if (stage > 0) {
                challenge();
            }
            cr_expect(stage < 2 ? refuse(server->fields.nonce, ending)
                                : send_close(server, (rtk_ending)ending));
            elapse(0);
            bool retries = ending == RTK_ENDED_TIMEOUT;
            cr_expect(retries || has_ended(passed_on ? (rtk_ending)ending : RTK_ENDED_CLOSED),
                      "ending %u", ending);
            elapse(0);
            expect_text(take_handshakes(server), retries ? "hello" : "");
        }
    }
}

Test(joining, a_client_gives_up_after_its_timeout_and_says_so_if_it_has_a_key) {
    greet((rtk_join_desc){0});
    elapse_retries(300);
    cr_expect_eq(machine_info()->state, RTK_CONNECTING);
    take_handshakes(server);
    elapse(RETRY_US);
    cr_expect(has_ended(RTK_ENDED_TIMEOUT));
    expect_text(take_handshakes(server), "");

    greet((rtk_join_desc){.timeout_us = 250001});
    challenge();
    elapse(60000000); // counts as a quarter of a second
    elapse(1);
    cr_expect_eq(machine_info()->state, RTK_CONNECTING);
    take_handshakes(server);
    elapse(0);
    cr_expect(has_ended(RTK_ENDED_TIMEOUT) && server->fields.ending == RTK_ENDED_TIMEOUT);
    expect_text(take_handshakes(server), "close");
}

static void say_state(const rtk_note *note) {
    if (note->kind == RTK_NOTE_STATE) {
        say("%s@%d", rtk_state_name((rtk_state)note->number), (int)note->tick);
    }
}

Test(joining, a_player_is_playing_once_it_has_a_world_a_clock_and_its_place_in_the_roster) {
    watch = say_state;
    greet((rtk_join_desc){0});
    cr_expect(machine_info()->player.number == 0 && machine_info()->window_ticks == 64);
    challenge();
    expect_said("connecting@0");
    next.players = 1;
    skip_record();
    write_welcome((Welcome){.player_slot = 1});
    hand_over();
    expect_said("loading@0");
    cr_expect(machine_info()->player.number == 2 && machine_info()->round_trip_us == 0);
    write_world();
    report_arrival(0);
    cr_expect_eq(rtk_machine_send(machine, RTK_DEFAULT(Nod)), RTK_MISUSE);
    expect_words(rtk_machine_error(machine), WORDS("until the state is playing"));
    expect_said("");
    next.players = 3;
    confirm((rtk_record){0});
    expect_said("playing@-19");
    expect_text(take_messages(server), "version");
    elapse(SEND_INTERVAL_US * 25);
    expect_text(take_messages(server), "ready");
    time_us += 700;
    flush(server);
    cr_expect_eq(machine_info()->round_trip_us, 700 / 8);

    rtk_machine_leave(machine);
    expect_said("idle@-19");
    const rtk_machine_info *info = machine_info();
    cr_expect(info->ending == RTK_ENDED_LEFT && !info->player.number && !info->window_ticks &&
              !info->round_trip_us && rt_same_address(&info->server, &server->address));
}

Test(joining, reconnect_starts_after_the_servers_timeout_and_ends_with_a_world_and_a_clock) {
    start_playing((rtk_join_desc){0}, 0);
    flush(server);
    elapse_retries(SERVER_TIMEOUT_US / RETRY_US);
    cr_expect(repeat_latest(server), "a duplicate is harmless, but is no sign of life");
    cr_expect_eq(machine_info()->state, RTK_PLAYING);
    elapse(0);
    cr_expect(machine_info()->state == RTK_RECONNECTING && machine_info()->reconnects == 1);
    expect_text(take_handshakes(server), "hello");
    int32_t predicted = ticks_predicted();
    uint64_t nonce = server->fields.nonce;
    elapse_retries(2);
    cr_expect(ticks_predicted() == predicted && server->fields.nonce == nonce);
    cr_expect_eq(rtk_machine_fetch_world(machine), RTK_OK);

    challenge();
    cr_expect_eq(server->fields.match, MATCH_ID);
    hand_over();
    report_arrival(50); // of no use before the welcome
    write_welcome((Welcome){.resumed = true});
    hand_over();
    report_arrival(0);
    cr_expect_eq(machine_info()->state, RTK_RECONNECTING);
    write_world();
    hand_over();
    cr_expect_eq(machine_info()->state, RTK_PLAYING);
    elapse(RETRY_US);
    expect_text(take_messages(server), "version ready");
    cr_expect(machine_info()->reconnects == 1 && machine_info()->worlds_received == 2);

    send_close(server, RTK_ENDED_TIMEOUT);
    elapse(0);
    challenge();
    write_welcome((Welcome){.resumed = true});
    write_world();
    hand_over();
    cr_expect(machine_info()->state == RTK_RECONNECTING && machine_info()->reconnects == 2);
}

static void say_lost(const rtk_note *note) {
    if (note->kind == RTK_NOTE_COMMAND_LOST) {
        say("lost%d", (int)note->number);
    }
}

Test(joining, commands_once_are_sent_again_only_to_a_server_that_knows_which_it_ran) {
    const struct {
        bool resumed;
        uint16_t taken;
        const char *lost, *messages;
    } cases[] = {
        {true, 0, "", "version ready command command command"},
        {true, 1, "", "version ready command command"},
        {true, 2, "", "version ready command"},
        {true, 3, "lost1 lost2", "version ready command"},
        {false, 1, "lost1 lost2", "version ready command"},
    };
    watch = say_lost;
    for (size_t i = 0; i < COUNT(cases); i++) {
        start_playing((rtk_join_desc){0}, 0);
        rtk_machine_send(machine, RTK_DEFAULT(Nod));
        rtk_machine_send(machine, RTK_DEFAULT(Nod));
        elapse(0);
        send_close(server, RTK_ENDED_TIMEOUT);
        elapse(0);
        cr_expect_eq(rtk_machine_send(machine, RTK_DEFAULT(Nod)), RTK_OK);
        settled.commands_taken[0] = next.commands_taken[0] = cases[i].taken;
        challenge();
        hand_over();
        write_welcome((Welcome){.resumed = cases[i].resumed, .commands_taken = cases[i].taken});
        hand_over();
        write_world();
        hand_over();
        report_arrival(0);
        expect_said(cases[i].lost);
        expect_text(take_messages(server), cases[i].messages);
    }
    rtk_machine_leave(machine);
    expect_said("lost3");
}

Test(joining, a_close_is_repeated_twelve_times_for_each_connection_that_was_left) {
    start_playing((rtk_join_desc){0}, 0);
    elapse(30000);
    rtk_machine_leave(machine);
    expect_text(take_handshakes(server), "close");
    cr_expect_eq(server->fields.ending, RTK_ENDED_LEFT);
    // The next match's datagrams are not repeated.
    rtk_machine_join(machine, &(rtk_join_desc){sizeof(rtk_join_desc), .server = peers[1].address});
    for (int i = 0; i < 14; i++) {
        elapse(39999);
        expect_text(take_handshakes(server), "");
        elapse(1);
        expect_text(take_handshakes(server), i < 12 ? "close" : "");
    }
    expect_text(take_handshakes(&peers[1]), "hello hello hello hello hello");
    cr_expect_eq(machine_info()->ending, RTK_NOT_ENDED);
}

// ---- Messages that make no sense

static void expect_handled(bool valid, const char *what) {
    hand_over();
    cr_expect_eq(has_ended(RTK_ENDED_BAD_DATA), !valid, "%s", what);
    expect_text(take_handshakes(server), valid ? "" : "close");
    cr_expect(valid || server->fields.ending == RTK_ENDED_BAD_DATA, "%s", what);
}

Test(joining, a_welcome_must_come_first_and_once_and_give_a_slot_of_the_right_kind) {
    const struct {
        const char *what;
        bool valid, spectator;
        uint32_t kind;
        Welcome welcome;
        int extra_bytes;
    } cases[] = {
        {"the last player", true, false, RT_WELCOME, {.player_slot = 2}, 0},
        {"past the players", false, false, RT_WELCOME, {.player_slot = 3}, 0},
        {"a spectator as a player", false, true, RT_WELCOME, {.player_slot = 2}, 0},
        {"the first spectator", true, true, RT_WELCOME, {.player_slot = 3}, 0},
        {"the last spectator", true, true, RT_WELCOME, {.player_slot = 66}, 0},
        {"past the spectators", false, true, RT_WELCOME, {.player_slot = 67}, 0},
        {"an epoch with no next", false, false, RT_WELCOME, {.epoch = UINT32_MAX}, 0},
        {"short", false, false, RT_WELCOME, {0}, -1},
        {"long", false, false, RT_WELCOME, {0}, 1},
        {"a record first", false, false, RT_RECORD, {0}, 0},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        greet((rtk_join_desc){.spectator = cases[i].spectator});
        challenge();
        uint8_t storage[40] = {0};
        rt_buffer body = rt_fixed(storage, sizeof storage);
        encode_welcome(cases[i].welcome, &body);
        body.size += (size_t)cases[i].extra_bytes;
        rt_outbound_write(&server->link.out, cases[i].kind, rt_bytes_of(&body));
        expect_handled(cases[i].valid, cases[i].what);
    }
    start_playing((rtk_join_desc){0}, 0);
    write_welcome((Welcome){0});
    write_record((rtk_record){0});
    expect_handled(false, "twice");
    cr_expect_eq(machine_info()->confirmed_tick, FIRST_TICK, "it read on");

    start_playing((rtk_join_desc){0}, 0);
    send_close(server, RTK_ENDED_TIMEOUT);
    elapse(0);
    challenge();
    write_record((rtk_record){0});
    expect_handled(false, "a record first, after reconnecting");
}

Test(joining, a_world_must_have_been_asked_for_and_be_whole_and_no_older_than_the_last) {
    start_playing((rtk_join_desc){0}, 0);
    write_world();
    expect_handled(false, "not asked for");

    const rtk_bytes damaged[] = {BYTES(0, 0), BYTES(0, 0, 0, 67, 1, 9, 9),
                                 BYTES(0, 0, 0, 68, 3, 0, 0, 67, 9)};
    for (size_t i = 0; i < COUNT(damaged); i++) {
        start_playing((rtk_join_desc){0}, 0);
        rtk_machine_fetch_world(machine);
        rt_outbound_write(&server->link.out, RT_WORLD, damaged[i]);
        expect_handled(false, "damaged");
    }

    start_playing((rtk_join_desc){0}, 0);
    const rtk_world *older = rtk_match_snapshot(server_match);
    confirm((rtk_record){0});
    rtk_machine_fetch_world(machine);
    rt_outbound_write(&server->link.out, RT_RECORD, BYTES(9));
    write_world();
    expect_handled(true, "of the confirmed tick, after a record that is skipped");
    rtk_machine_fetch_world(machine);
    write_world_of(older);
    rtk_world_release(older);
    expect_handled(false, "older");

    start_playing((rtk_join_desc){0}, 0);
    rtk_machine_fetch_world(machine);
    uint8_t storage[512];
    rt_buffer body = rt_fixed(storage, sizeof storage);
    rt_write_roster(&settled, 1, &body);
    storage[4] = 3;
    rtk_bytes saved = save(rtk_machine_world(machine, RTK_WORLD_CONFIRMED));
    rt_put_bytes(&body, saved.data, saved.size);
    rt_outbound_write(&server->link.out, RT_WORLD, rt_bytes_of(&body));
    expect_handled(false, "with a count for a fourth player");

    start_playing((rtk_join_desc){0}, 0);
    rtk_machine_fetch_world(machine);
    settled.commands_taken[0] = 1;
    write_world();
    expect_handled(false, "with a command that was never sent");
}

static bool refuse_to_load(void *game, const void *buffer, size_t size) {
    (void)game, (void)buffer, (void)size;
    return false;
}

Test(joining, a_world_must_have_only_the_games_players_and_be_one_that_the_game_loads) {
    const struct {
        const char *what;
        bool valid;
        rtk_adapter adapter;
        uint64_t players;
    } cases[] = {{"all of 64", true, {.max_players = 64}, UINT64_MAX},
                 {"three of two", false, {.max_players = 2}, 7},
                 {"refused", false, {.load = refuse_to_load}, 3}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        start_joining(adapter_game(cases[i].adapter), (rtk_join_desc){0});
        challenge();
        write_welcome((Welcome){0});
        rtk_world *world = (rtk_world *)rtk_match_snapshot(server_match);
        world->players = cases[i].players;
        write_world_of(world);
        rtk_world_release(world);
        expect_handled(cases[i].valid, cases[i].what);
    }
}

Test(joining, a_record_or_a_membership_list_must_make_sense) {
    start_playing((rtk_join_desc){0}, 2);
    rt_outbound_write(&server->link.out, RT_RECORD, BYTES(0, 0, 0, 0, 99));
    flush(server);
    send_close(server, RTK_ENDED_TIMEOUT);
    time_us += 5 * TICK_US;
    expect_handled(false, "a damaged record, whatever follows it");
    cr_expect_eq(machine_info()->ticks_run, 2, "it went on predicting");

    start_playing((rtk_join_desc){0}, 2);
    next.commands_taken[0] = 1;
    write_record((rtk_record){0});
    expect_handled(false, "a command that was never sent");

    start_joining(machine_game, (rtk_join_desc){.spectator = true});
    admit((Welcome){.player_slot = 3, .commands_taken = 9}, 0);
    write_record((rtk_record){0});
    expect_handled(true, "no count for a spectator");

    static const rt_membership list = {.key = 1}, crowded = {.key = 1, .listed = 8};
    start_playing((rtk_join_desc){0}, 2);
    write_membership(&list);
    expect_handled(false, "a list in a game without host migration");

    start_joining(small_game((rtk_game_desc){.host_migration = true}), (rtk_join_desc){0});
    admit((Welcome){0}, 0);
    write_membership(&list);
    expect_handled(true, "a list");
    write_membership(&crowded);
    expect_handled(false, "a list of too many");
}

Test(joining, hot_reload_tells_the_server_and_an_unknown_version_ends_the_match) {
    const rtk_game *rebuilt = small_game((rtk_game_desc){.version = 2});
    greet((rtk_join_desc){0});
    challenge();
    rtk_machine_hot_reload(machine, rebuilt);
    write_welcome((Welcome){0});
    write_world();
    hand_over();
    report_arrival(0);
    rt_message message = {0};
    cr_assert(take_message(server, &message) && message.kind == RT_HAS_VERSION);
    cr_expect_eq(rt_get_uint(&message.body, 4), 2);
    expect_text(take_messages(server), "ready");
    cr_expect_eq(machine_info()->version, 1);
    next.version = 2;
    confirm((rtk_record){0});
    cr_expect_eq(machine_info()->version, 2);
    next.version = 3;
    confirm((rtk_record){0});
    cr_expect(has_ended(RTK_ENDED_OTHER_VERSION));
    expect_text(take_handshakes(server), "close");

    // It still has its earlier code in the next match.
    rtk_machine_join(machine, NULL);
    elapse(0);
    settled.version = next.version = 1;
    admit((Welcome){0}, 0);
    rtk_machine_fetch_world(machine);
    settled.version = 3;
    write_world();
    hand_over();
    cr_expect(has_ended(RTK_ENDED_OTHER_VERSION));
}
