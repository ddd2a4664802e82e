// One player's part in electing a new host, and how the winner takes the match over.
#include "rig/scripted_client.h"
#include "rig/scripted_server.h"
#include "world/secrets.h"

TestSuite(elections, .fini = close_rig);

// Each player's peer has the number of its player slot. The host's is 0, and the machine's is OWN.
enum {
    OWN = 2,
    KEY = 77,
    EPOCH = 3,
    THREE_VOTERS = 0xe,
    BALLOT_US = 100000,
    SILENT = 99
};

static void play(uint64_t voters, uint64_t listed, rtk_join_desc desc) {
    static rt_membership list;
    list = (rt_membership){KEY, EPOCH, {voters, voters}, .listed = listed};
    desc.token = 100 + OWN;
    start_joining(small_game((rtk_game_desc){.max_players = 6, .host_migration = true}), desc);
    for (uint32_t i = 0; i < COUNT(peers); i++) {
        list.addresses[i] = peers[i].address;
        list.tickets[i] =
            rt_derive(i == OWN ? rt_derive(100 + i, "proof", 0) : 100 + i, "ticket", 0);
    }
    admit((Welcome){.player_slot = desc.spectator ? 6 : OWN, .epoch = EPOCH}, 0);
    write_membership(&list);
    hand_over();
}

static void close_host(void) {
    send_close(server, RTK_ENDED_CLOSED);
    elapse(0);
}

static void start_election(uint64_t voters, uint64_t listed) {
    play(voters, listed, (rtk_join_desc){0});
    close_host();
}

// `vote` is a player slot from 1, or 0.
static rt_handshake ballot_of(uint32_t player_slot, int32_t ticks_newer, uint32_t vote) {
    return (rt_handshake){.key = KEY,
                          .epoch = EPOCH,
                          .player_slot = player_slot,
                          .tick = settled_tick + (uint32_t)ticks_newer,
                          .vote = vote};
}

static bool cast(uint32_t player_slot, int32_t ticks_newer, uint32_t vote) {
    return send_handshake(&peers[player_slot], RT_BALLOT,
                          ballot_of(player_slot, ticks_newer, vote));
}

static void announce_win(uint32_t player_slot, int32_t ticks_newer) {
    rt_handshake ballot = ballot_of(player_slot, ticks_newer, player_slot + 1);
    ballot.leading = true;
    cr_assert(send_handshake(&peers[player_slot], RT_BALLOT, ballot));
}

static void elapse_ballots(uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        elapse(BALLOT_US);
    }
}

static uint64_t own_vote(void) {
    return peers[1].fields.vote;
}

Test(elections, ballots_go_to_all_the_other_listed_players_ten_times_a_second) {
    start_election(THREE_VOTERS, 0x1e);
    cr_expect_eq(machine_info()->state, RTK_RECONNECTING);
    for (int round = 0; round < 2; round++) {
        elapse(BALLOT_US - 1);
        expect_text(take_handshakes(&peers[1]), "");
        elapse(1);
        for (size_t i = 0; i < COUNT(peers); i++) {
            expect_text(take_handshakes(&peers[i]), 0x1a >> i & 1 ? "ballot" : "");
        }
    }
    rt_handshake ballot = peers[4].fields;
    cr_expect(ballot.epoch == EPOCH && ballot.player_slot == OWN && ballot.tick == settled_tick &&
              !ballot.vote && !ballot.leading);
    cr_expect_eq(ticks_predicted(), 0, "it predicts on without a host");
}

Test(elections, a_spectator_or_a_player_who_is_no_voter_yet_only_asks_who_has_won) {
    for (int spectator = 0; spectator < 2; spectator++) {
        play(0xa, THREE_VOTERS, (rtk_join_desc){.spectator = spectator});
        close_host();
        cast(1, -1, OWN + 1);
        cast(3, -1, OWN + 1);
        elapse_ballots(1);
        cr_expect(peers[1].fields.player_slot == 255 && !own_vote() && !machine_info()->hosting);
        expect_text(take_handshakes(&peers[OWN]), spectator ? "ballot" : "");
        announce_win(3, 0);
        elapse(0);
        expect_text(take_handshakes(&peers[3]), "ballot hello");
    }
}

Test(elections, a_player_follows_a_vote_that_loses_it_nothing_or_else_picks_the_newest_tick) {
    const struct {
        int32_t first_newer;
        uint32_t first_vote;
        int32_t third_newer;
        uint32_t third_vote, expected;
    } cases[] = {
        {0, 0, 0, 0, 2},      {-1, 0, 0, 0, 3},      {-1, 0, 1, 0, 4},     {1, 0, 2, 0, 4},
        {2, 0, 1, 0, 2},      {1, 0, 1, 0, 2},       {SILENT, 0, 0, 0, 0}, {SILENT, 0, 0, 4, 4},
        {SILENT, 0, 0, 2, 0}, {SILENT, 0, -1, 4, 0}, {5, 0, 0, 4, 4},      {-1, 4, 0, 0, 4},
        {-1, 2, -1, 0, 3},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        start_election(THREE_VOTERS, 0x1e);
        cast(4, 9, 5); // listed, but no voter
        if (cases[i].first_newer != SILENT) {
            cast(1, cases[i].first_newer, cases[i].first_vote);
        }
        cast(3, cases[i].third_newer, cases[i].third_vote);
        elapse(0);
        cr_expect(own_vote() == cases[i].expected && !machine_info()->hosting, "case %zu", i);
    }
    cast(1, 9, 2);
    elapse_ballots(1);
    cr_expect_eq(own_vote(), 3, "a vote is never withdrawn");
}

Test(elections, a_player_votes_two_seconds_after_a_majority_has_answered) {
    start_election(THREE_VOTERS, THREE_VOTERS);
    elapse_ballots(25);
    cast(3, 1, 0);
    elapse_ballots(19);
    elapse(BALLOT_US - 1);
    cr_expect_eq(own_vote(), 0);
    elapse(1);
    cr_expect_eq(own_vote(), 4);
}

Test(elections, a_ballot_counts_only_in_an_election_and_from_a_listed_player_with_the_key) {
    play(THREE_VOTERS, THREE_VOTERS, (rtk_join_desc){0});
    cr_expect(!cast(1, 0, 0));
    close_host();
    Peer *nowhere = &peers[5];
    nowhere->address = (rtk_address){{0}};
    const struct {
        Peer *from;
        rt_handshake ballot;
    } invalid[] = {
        {&peers[1], {.key = KEY + 1, .epoch = EPOCH, .player_slot = 1}},
        {&peers[1], {.key = KEY, .epoch = EPOCH + 1, .player_slot = 1}},
        {&peers[3], ballot_of(1, 0, 0)},
        {nowhere, ballot_of(5, 0, 0)},
        {nowhere, ballot_of(RTK_MAX_PLAYERS, 0, 0)},
        {nowhere, ballot_of(RTK_MAX_PLAYERS + 3, 0, 0)},
        {&peers[1], ballot_of(1, 0, RTK_MAX_PLAYERS + 1)},
    };
    for (size_t i = 0; i < COUNT(invalid); i++) {
        cr_expect(!send_handshake(invalid[i].from, RT_BALLOT, invalid[i].ballot), "case %zu", i);
    }
    cr_expect(cast(1, 0, RTK_MAX_PLAYERS));
}

static void fall_silent(void) {
    elapse_ballots(SERVER_TIMEOUT_US / BALLOT_US);
    elapse(0);
    cr_expect(!cast(1, 0, 0), "it tries the host first");
    elapse(0);
    expect_text(take_handshakes(server), "hello");
}

Test(elections, a_silent_host_is_tried_until_the_player_has_voted) {
    play(THREE_VOTERS, THREE_VOTERS, (rtk_join_desc){0});
    fall_silent();
    cr_expect(cast(1, 1, 0));
    elapse_ballots(1);
    expect_text(take_handshakes(&peers[1]), "ballot");
    admit((Welcome){.player_slot = OWN, .epoch = EPOCH}, 0);
    cr_expect(!cast(1, 1, 0), "the election is off");

    // The next election knows nothing of that one.
    send_close(server, RTK_ENDED_TIMEOUT);
    elapse_ballots(SERVER_TIMEOUT_US / BALLOT_US - 1);
    cr_expect(!cast(3, 0, 0), "a host that answers isn't lost");
    elapse_ballots(2);
    cr_expect(cast(3, 0, 0));
    elapse_ballots(1);
    cr_expect_eq(own_vote(), 0);

    challenge();
    send_close(server, RTK_ENDED_FULL);
    cast(1, 0, 0);
    elapse_ballots(2);
    cr_expect(own_vote() == 2 && machine_info()->state == RTK_RECONNECTING);
    cr_expect(!flush(server));
    expect_text(take_handshakes(server), "");
}

Test(elections, the_match_ends_with_the_hosts_reason_when_nobody_can_be_elected) {
    play(THREE_VOTERS, THREE_VOTERS, (rtk_join_desc){.timeout_us = 3 * BALLOT_US});
    close_host();
    elapse_ballots(3);
    cr_expect_eq(machine_info()->state, RTK_RECONNECTING);
    elapse(0);
    cr_expect(has_ended(RTK_ENDED_CLOSED));

    start_election(0, THREE_VOTERS);
    cr_expect(has_ended(RTK_ENDED_CLOSED), "there are no voters");

    play(THREE_VOTERS, THREE_VOTERS, (rtk_join_desc){0});
    send_close(server, RTK_ENDED_TIMEOUT);
    elapse(0);
    challenge();
    close_host();
    cr_expect(has_ended(RTK_ENDED_CLOSED), "another match has the host's address");

    start_joining(machine_game, (rtk_join_desc){0});
    challenge();
    write_welcome((Welcome){0});
    write_membership(&(rt_membership){KEY, .voters = {1, 1}});
    hand_over();
    close_host();
    cr_expect(has_ended(RTK_ENDED_CLOSED), "it has no world");

    // A sole voter would win at once.
    play(1 << OWN, 1 << OWN, (rtk_join_desc){.timeout_us = BALLOT_US});
    elapse_ballots(1);
    close_host();
    cr_expect(has_ended(RTK_ENDED_CLOSED) && !machine_info()->hosting);
}

Test(elections, a_player_joins_the_winner_unless_it_has_confirmed_more) {
    for (int32_t newer = -1; newer <= 0; newer++) {
        play(THREE_VOTERS, THREE_VOTERS, (rtk_join_desc){.timeout_us = 20 * BALLOT_US});
        close_host();
        elapse_ballots(15);
        take_handshakes(&peers[3]);
        announce_win(3, newer);
        cast(1, 0, 0);
        elapse(0);
        cr_expect(rt_same_address(&machine_info()->server, &peers[3].address));
        cr_expect_eq(machine_info()->epoch, EPOCH + 1);
        cr_expect_eq(has_ended(RTK_ENDED_LEFT_BEHIND), newer < 0);
        expect_text(take_handshakes(&peers[3]), newer < 0 ? "" : "hello");
    }
    // The winner has a whole timeout, and the old list elects nobody else.
    take_handshakes(&peers[1]);
    elapse_ballots(20);
    expect_text(take_handshakes(&peers[1]), "");
    cr_expect_eq(machine_info()->state, RTK_RECONNECTING);
    elapse(0);
    cr_expect(has_ended(RTK_ENDED_TIMEOUT));
}

// ---- Taking over

static uint8_t inputs[6];

static void watch_server(const rtk_note *note) {
    if (note->side != RTK_SIDE_SERVER) {
        return;
    }
    if (note->kind == RTK_NOTE_STARTING || note->kind == RTK_NOTE_WORLD) {
        cr_expect(note->tick == settled_tick && note->epoch == EPOCH + 1 &&
                  rtk_world_hash(note->world) == hash_of(server_match));
        say(note->kind == RTK_NOTE_WORLD ? "world" : "starting");
    } else if (note->kind == RTK_NOTE_CONFIRMED) {
        memcpy(inputs, note->record->inputs, sizeof inputs);
    }
}

// The player of slot 4 has left, and that of slot 5 is not listed yet.
static void win(void) {
    play(THREE_VOTERS, 0x1e, (rtk_join_desc){0});
    next.players = 0x2f;
    next.inputs[0] = next.inputs[3] = 7;
    next.commands_taken[3] = 12;
    confirm((rtk_record){0});
    close_host();
    watch = watch_server;
    cast(3, 0, OWN + 1);
    cast(3, 0, 0); // sent before the other
    elapse(0);
    cr_assert(machine_info()->hosting);
    expect_said("starting world");
}

Test(elections, the_winner_answers_the_ballots_of_its_election) {
    win();
    elapse_ticks(5);
    take_handshakes(&peers[4]);
    cr_expect(cast(4, 0, 0));
    expect_text(take_handshakes(&peers[4]), "ballot");
    rt_handshake answer = peers[4].fields;
    cr_expect(answer.leading && answer.player_slot == OWN && answer.vote == OWN + 1 &&
              answer.epoch == EPOCH && answer.tick == settled_tick);
    const rt_handshake others[] = {{.key = KEY + 1, .epoch = EPOCH},
                                   {.key = KEY, .epoch = EPOCH + 1},
                                   {.key = KEY, .epoch = EPOCH, .leading = true}};
    for (size_t i = 0; i < COUNT(others); i++) {
        cr_expect(!send_handshake(&peers[4], RT_BALLOT, others[i]), "case %zu", i);
    }
    expect_text(take_handshakes(&peers[4]), "");
}

Test(elections, the_winner_keeps_the_listed_players_in_the_match_for_one_timeout) {
    win();
    cr_expect(!send_handshake(&peers[1], RT_CLIENT_CLOSE, (rt_handshake){0}), "it has no key yet");
    elapse_ticks(1);
    cr_expect(server_players() == THREE_VOTERS && inputs[3] == 7);
    cr_expect(inputs[0] == 0, "the old host still holds its input");

    Welcome welcome = connect_as(&peers[3], (rt_handshake){.token = 103, .match = MATCH_ID});
    cr_expect(welcome.player_slot == 3 && welcome.resumed && welcome.commands_taken == 12 &&
              welcome.epoch == EPOCH + 1 && welcome.timeout_us == SERVER_TIMEOUT_US);
    cr_expect(server_players() == THREE_VOTERS && inputs[3] == 7);
    static rt_membership list;
    rt_message message = {0};
    cr_assert(take_message(&peers[3], &message) && rt_read_membership(message.body, 6, &list));
    cr_expect(list.key != KEY && list.epoch == EPOCH + 1 && list.voters[0] == 0xa &&
              list.voters[1] == 0xa && rt_same_address(&list.addresses[1], &peers[1].address));

    elapse_ticks(SERVER_TIMEOUT_US / TICK_US - 2);
    cr_expect_eq(server_players(), THREE_VOTERS);
    flush(&peers[3]);
    elapse_ticks(1);
    cr_expect_eq(server_players(), 0xc);
    cr_expect(machine_info()->state == RTK_PLAYING && machine_info()->player.number == OWN + 1);
    take_handshakes(&peers[1]);
    rtk_machine_leave(machine);
    expect_text(take_handshakes(&peers[1]), "");
}

Test(elections, the_winner_goes_on_with_the_version_that_the_match_had) {
    const rtk_game *rebuilt =
        small_game((rtk_game_desc){.max_players = 6, .host_migration = true, .version = 2});
    play(1 << OWN, 1 << OWN, (rtk_join_desc){0});
    rtk_machine_hot_reload(machine, rebuilt);
    close_host();
    elapse_ticks(10);
    cr_expect(machine_info()->hosting && machine_info()->state == RTK_PLAYING);
    cr_expect_eq(machine_info()->version, 1);
}
