// One player's part in electing a new host, and how the winner takes the match over.
#include "net/election.h"
#include "rig/scripted_client.h"
#include "rig/scripted_server.h"
#include "world/secrets.h"

TestSuite(elections, .fini = close_rig);

// Each player's peer has the number of its player slot. The host's is 0, and the machine's is OWN.
enum {
    OWN = 2,
    KEY = 77,
    EPOCH = 3,
    EPOCH_ID = 30,
    NEXT_ID = 40,
    THREE_VOTERS = 0xe,
    BALLOT_US = 100000,
    SILENT = 99
};

static void play(uint64_t voters, uint64_t listed, rtk_join_desc desc) {
    static rt_membership list;
    list = (rt_membership){KEY, EPOCH, {voters, voters}, .listed = listed, .epoch_id = EPOCH_ID};
    probe_key = KEY;
    desc.token = 100 + OWN;
    start_joining(small_game((rtk_game_desc){.max_players = 6, .host_migration = true}), desc);
    // The scripted match has no salt, so the machine will make this one if it takes over.
    uint64_t salt = rt_derive(rt_derive(1, "endpoint", 2), "salt", 0);
    for (uint32_t i = 0; i < COUNT(peers); i++) {
        list.addresses[i] = peers[i].address;
        list.members[i].ticket =
            rt_derive(i == OWN ? rt_derive(100 + i, "proof", salt) : 100 + i, "ticket", 0);
    }
    admit((Welcome){.player_slot = desc.spectator ? 6 : OWN, .epoch = EPOCH, .epoch_id = EPOCH_ID},
          0);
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
static rt_probe ballot_of(uint8_t player_slot, int32_t ticks_newer, uint32_t term, uint8_t vote) {
    return (rt_probe){.kind = RT_PROBE,
                      .epoch_id = EPOCH_ID,
                      .ballot = {term, settled_tick + (uint32_t)ticks_newer, player_slot, vote}};
}

static bool cast(uint8_t player_slot, int32_t ticks_newer, uint32_t term, uint8_t vote) {
    return send_probe(&peers[player_slot], KEY, ballot_of(player_slot, ticks_newer, term, vote));
}

static rt_host_standing successor(int32_t ticks_newer) {
    return (rt_host_standing){NEXT_ID, EPOCH_ID, EPOCH + 1,
                              .first_tick = settled_tick + (uint32_t)ticks_newer};
}

static void elapse_ballots(uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        elapse(BALLOT_US);
    }
}

static bool has_voted(uint32_t term, uint8_t vote) {
    return peers[1].probe.ballot.term == term && peers[1].probe.ballot.vote == vote;
}

// Repeats a peer's latest ballot until the machine leaves this term. Returns how often, up to 200.
static uint32_t ballots_until_after(uint32_t term, const Peer *voter) {
    uint32_t count = 0;
    for (; count < 200 && peers[1].probe.ballot.term == term; count++) {
        repeat_latest(voter);
        elapse_ballots(1);
    }
    return count;
}

Test(elections, ballots_go_to_all_the_other_listed_players_ten_times_a_second) {
    start_election(THREE_VOTERS, 0x1e);
    cr_expect_eq(machine_info()->state, RTK_RECONNECTING);
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < COUNT(peers); i++) {
            expect_text(take_handshakes(&peers[i]), 0x1a >> i & 1 ? "probe" : "");
        }
        elapse(BALLOT_US - 1);
        expect_text(take_handshakes(&peers[1]), "");
        elapse(1);
    }
    rt_probe probe = peers[4].probe;
    cr_expect(probe.epoch_id == EPOCH_ID && probe.ballot.player_slot == OWN &&
              probe.ballot.tick == settled_tick && has_voted(0, 0));
    cr_expect_eq(ticks_predicted(), 0, "it predicts on without a host");
}

Test(elections, a_spectator_or_a_player_who_is_no_voter_yet_only_asks_who_has_won) {
    for (int spectator = 0; spectator < 2; spectator++) {
        play(0xa, THREE_VOTERS, (rtk_join_desc){.spectator = spectator});
        close_host();
        cast(1, -1, 0, OWN + 1);
        cast(3, 0, 1, 4);
        elapse_ballots(1);
        cr_expect(peers[1].probe.ballot.player_slot == RT_NO_PLAYER_SLOT && has_voted(0, 0) &&
                  !machine_info()->hosting);
        expect_text(take_handshakes(&peers[OWN]), spectator ? "probe probe" : "");
        answer_as_host(&peers[3], successor(0));
        elapse(0);
        expect_text(take_handshakes(&peers[3]), "probe probe hello");
    }
}

Test(elections, the_newest_player_stands_and_a_vote_goes_to_a_candidate_that_loses_it_nothing) {
    const struct {
        int32_t first_newer;
        uint8_t first_vote;
        int32_t third_newer;
        uint8_t third_vote, expected;
    } cases[] = {
        {0, 0, 0, 0, 0},      {-1, 0, 0, 0, 3},      {-1, 0, 1, 0, 0}, {SILENT, 0, 0, 0, 0},
        {SILENT, 0, 0, 4, 4}, {SILENT, 0, -1, 4, 0}, {5, 0, 0, 4, 4},  {0, 4, 0, 0, 0},
        {1, 2, 2, 4, 4},      {2, 2, 1, 4, 2},       {1, 2, 1, 4, 2},  {-1, 2, -1, 0, 0},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        start_election(THREE_VOTERS, 0x1e);
        cr_expect(!cast(4, 9, 1, 5), "it is listed, but no voter");
        if (cases[i].first_newer != SILENT) {
            cast(1, cases[i].first_newer, cases[i].first_vote != 0, cases[i].first_vote);
        }
        cast(3, cases[i].third_newer, cases[i].third_vote != 0, cases[i].third_vote);
        elapse(0);
        cr_expect(peers[1].probe.ballot.vote == cases[i].expected && !machine_info()->hosting,
                  "case %zu", i);
    }
}

Test(elections, a_player_stands_two_seconds_after_a_majority_has_answered) {
    start_election(THREE_VOTERS, THREE_VOTERS);
    elapse_ballots(55);
    cast(3, 0, 0, 0);
    elapse_ballots(19);
    elapse(BALLOT_US - 1);
    cr_expect(has_voted(0, 0));
    elapse(1);
    cr_expect(has_voted(1, OWN + 1));
}

Test(elections, split_vote_is_retried_after_random_times_that_grow) {
    start_election(THREE_VOTERS, THREE_VOTERS);
    cast(1, -1, 0, 0);
    cast(3, -1, 0, 0);
    elapse(0);
    uint32_t waits[5];
    for (uint32_t term = 1; term <= COUNT(waits); term++) {
        cr_assert(has_voted(term, OWN + 1) && !machine_info()->hosting);
        cast(3, -1, term, 4);
        uint32_t least = term < 3 ? 10 * term : 40;
        waits[term - 1] = ballots_until_after(term, &peers[3]);
        cr_expect(waits[term - 1] >= least && waits[term - 1] <= 2 * least, "term %u", term);
    }
    cr_expect(waits[2] != waits[3] || waits[3] != waits[4]);
    cast(1, -1, 5, OWN + 1);
    elapse(0);
    cr_expect(!machine_info()->hosting, "that vote was for an earlier term");
    cast(1, -1, 6, OWN + 1);
    elapse(0);
    cr_expect(machine_info()->hosting);
}

Test(elections, split_vote_lets_another_player_stand_if_the_newest_never_does) {
    start_election(THREE_VOTERS, THREE_VOTERS);
    cast(3, 1, 0, 0);
    uint32_t waited = ballots_until_after(0, &peers[3]);
    cr_expect(waited >= 40 && waited <= 50 && has_voted(1, OWN + 1));
    // A candidate that has lost its majority gives up, which frees those who voted for it.
    elapse_ballots(60);
    uint32_t term = peers[1].probe.ballot.term;
    elapse_ballots(100);
    cr_expect(term > 1 && has_voted(term, 0));
}

Test(elections, split_vote_moves_a_vote_only_once_its_candidate_gives_up_or_goes_silent) {
    start_election(THREE_VOTERS, THREE_VOTERS);
    cast(3, 0, 1, 4);
    for (int i = 0; i < 60; i++) {
        elapse_ballots(1);
        cast(1, 1, 7, 2);
        cast(3, 0, 1, 4);
    }
    cr_expect(has_voted(1, 4));
    cast(3, 0, 2, 0);
    cast(3, 0, 1, 4); // sent before the other
    elapse(0);
    cr_expect(has_voted(7, 2));

    cast(1, 1, 7, 2);
    cast(3, 0, 8, 4);
    cr_expect_eq(ballots_until_after(7, &peers[3]), RT_VOTER_LOST_US / BALLOT_US);
    cr_expect(has_voted(8, 4));
}

Test(elections, a_ballot_counts_only_in_an_election_and_from_a_listed_player_with_the_key) {
    start_election(THREE_VOTERS, THREE_VOTERS);
    Peer *nowhere = &peers[5];
    nowhere->address = (rtk_address){{0}};
    rt_probe other_epoch = ballot_of(1, 0, 0, 0);
    other_epoch.epoch_id++;
    const struct {
        Peer *from;
        rt_probe ballot;
    } invalid[] = {
        {&peers[1], other_epoch},
        {&peers[3], ballot_of(1, 0, 0, 0)},
        {&peers[OWN], ballot_of(OWN, 0, 0, 0)},
        {nowhere, ballot_of(5, 0, 0, 0)},
        {nowhere, ballot_of(RTK_MAX_PLAYERS, 0, 0, 0)},
        {nowhere, ballot_of(RTK_MAX_PLAYERS + 3, 0, 0, 0)},
        {&peers[1], ballot_of(1, 0, 0, RTK_MAX_PLAYERS + 1)},
    };
    for (size_t i = 0; i < COUNT(invalid); i++) {
        cr_expect(!send_probe(invalid[i].from, KEY, invalid[i].ballot), "case %zu", i);
    }
    cr_expect(!send_probe(&peers[1], KEY + 1, ballot_of(1, 0, 0, 0)));
    cr_expect(cast(1, 0, 0, RTK_MAX_PLAYERS));
}

static void fall_silent(void) {
    elapse_ballots(SERVER_TIMEOUT_US / BALLOT_US);
    elapse(0);
    cr_expect(!cast(1, 0, 0, 0), "it tries the host first");
    elapse(0);
    expect_text(take_handshakes(server), "hello probe");
}

Test(elections, a_silent_host_is_tried_until_the_player_has_voted) {
    play(THREE_VOTERS, THREE_VOTERS, (rtk_join_desc){0});
    fall_silent();
    cr_expect(cast(1, 1, 0, 0));
    admit((Welcome){.player_slot = OWN, .epoch = EPOCH, .epoch_id = EPOCH_ID}, 0);
    take_handshakes(&peers[1]);
    cast(1, 1, 1, 2);
    elapse(0);
    expect_text(take_handshakes(&peers[1]), "referral");
    cr_expect(peers[1].probe.epoch_id == EPOCH_ID &&
              rt_same_address(&peers[1].probe.host, &server->address));

    // The next election knows nothing of that one.
    send_close(server, RTK_ENDED_TIMEOUT);
    elapse_ballots(SERVER_TIMEOUT_US / BALLOT_US - 1);
    cr_expect(!cast(3, 0, 0, 0), "a host that answers isn't lost");
    elapse_ballots(2);
    cr_expect(cast(3, 0, 0, 0));
    elapse_ballots(1);
    cr_expect(has_voted(0, 0));

    take_handshakes(server);
    rt_probe asked = server->probe;
    challenge();
    send_close(server, RTK_ENDED_FULL);
    cast(1, 0, 1, 2);
    elapse_ballots(2);
    cr_expect(has_voted(1, 2) && machine_info()->state == RTK_RECONNECTING);
    cr_expect(!flush(server));
    expect_text(take_handshakes(server), "probe");

    // The host answers a probe after all. The vote may still count, so the player casts no other.
    server->probe = asked;
    cr_expect(answer_as_host(server, (rt_host_standing){EPOCH_ID, .epoch = EPOCH}));
    elapse(0);
    expect_text(take_handshakes(server), "hello");
    elapse_ballots(RT_VOTER_LOST_US / BALLOT_US - 1);
    cr_expect(!cast(3, 0, 2, 4));
    elapse_ballots(1);
    cr_expect(has_voted(2, 0));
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
        cr_expect(answer_as_host(&peers[3], successor(newer)));
        elapse(0);
        cr_expect(rt_same_address(&machine_info()->server, &peers[3].address));
        cr_expect_eq(machine_info()->epoch, EPOCH + 1);
        cr_expect_eq(has_ended(RTK_ENDED_LEFT_BEHIND), newer < 0);
        expect_text(take_handshakes(&peers[3]), newer < 0 ? "" : "hello");
    }
    // The winner has a whole timeout.
    take_handshakes(&peers[1]);
    elapse_ballots(20);
    expect_text(take_handshakes(&peers[1]), "");
    cr_expect_eq(machine_info()->state, RTK_RECONNECTING);
    elapse(0);
    cr_expect(has_ended(RTK_ENDED_TIMEOUT));
}

Test(elections, split_vote_follows_a_winner_that_is_lost_before_it_has_welcomed_anyone) {
    start_election(0x1e, 0x1e);
    answer_as_host(&peers[3], successor(0));
    elapse_ballots(RT_VOTER_LOST_US / BALLOT_US - 1);
    cr_expect(!cast(1, 0, 2, 2));
    elapse_ballots(1);
    cr_expect(cast(1, 0, 2, 2));
    elapse(0);
    cr_expect(has_voted(2, 2));
    rt_host_standing second = successor(0);
    second.epoch_id++;
    answer_as_host(&peers[1], second);
    cr_expect(rt_same_address(&machine_info()->server, &peers[1].address) &&
              !machine_info()->merges);
}

Test(elections, one_match_takes_in_a_player_without_a_majority_wherever_it_is_referred) {
    start_election(THREE_VOTERS, THREE_VOTERS);
    const rt_host_standing fork = successor(-SERVER_TIMEOUT_US / TICK_US);
    cr_expect(refer(&peers[1], &peers[5], EPOCH_ID));
    expect_text(take_handshakes(&peers[5]), "");
    cr_expect(refer(&peers[1], &peers[5], NEXT_ID));
    expect_text(take_handshakes(&peers[5]), "probe");
    elapse_ballots(RT_VOTER_LOST_US / BALLOT_US - 1);
    answer_as_host(&peers[5], fork);
    elapse_ballots(1);
    cr_expect_eq(machine_info()->state, RTK_RECONNECTING, "a majority might still come");
    answer_as_host(&peers[5], (rt_host_standing){NEXT_ID, .conceding = true});
    elapse(0);
    cr_expect_eq(machine_info()->state, RTK_RECONNECTING);
    answer_as_host(&peers[5], fork);
    elapse(0);
    elapse(0);
    cr_expect(machine_info()->state == RTK_CONNECTING && machine_info()->merges == 1 &&
              machine_info()->ending == RTK_ENDED_SUPERSEDED && !machine_info()->player.number);
    expect_text(take_handshakes(&peers[5]), "hello");

    // That host has yielded in its turn.
    elapse_ballots(10);
    refer(&peers[5], &peers[4], NEXT_ID + 1);
    answer_as_host(&peers[4], (rt_host_standing){.epoch_id = NEXT_ID + 1});
    elapse(0);
    expect_text(take_handshakes(&peers[4]), "probe hello");
    elapse_ballots(300);
    cr_expect(has_ended(RTK_ENDED_SUPERSEDED) && machine_info()->merges == 1);
}

Test(elections, one_match_is_joined_afresh_if_the_old_host_now_hosts_another_fork) {
    play(THREE_VOTERS, THREE_VOTERS, (rtk_join_desc){0});
    fall_silent();
    challenge();
    write_welcome(
        (Welcome){.player_slot = OWN, .resumed = true, .epoch = EPOCH, .epoch_id = NEXT_ID});
    hand_over();
    cr_expect(machine_info()->ending == RTK_ENDED_SUPERSEDED &&
              !rtk_machine_world(machine, RTK_WORLD_CONFIRMED));
    take_handshakes(server);
    elapse(0);
    challenge();
    cr_expect(machine_info()->token == 100 + OWN &&
              server->fields.token == rt_derive(100 + OWN, "proof", 0) &&
              server->fields.match == MATCH_ID);
}

Test(elections, host_migration_keeps_commands_pending_until_a_world_has_them) {
    play(1 << OWN, 1 << OWN, (rtk_join_desc){0});
    rtk_machine_send(machine, RTK_DEFAULT(Nod));
    elapse(0);
    send_close(server, RTK_ENDED_TIMEOUT);
    elapse(0);
    challenge();
    write_welcome(
        (Welcome){.player_slot = OWN, .resumed = true, .commands_taken = 1, .epoch_id = EPOCH_ID});
    hand_over();
    elapse_ballots(40);
    cr_expect(machine_info()->pending_commands == 1 && !machine_info()->hosting);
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
    cast(1, -1, 0, 0);
    cast(3, 0, 0, 0);
    elapse(0);
    cast(3, 0, 1, OWN + 1);
    cast(3, 0, 1, 0); // sent before the other
    elapse(0);
    cr_assert(machine_info()->hosting);
    expect_said("starting world");
}

Test(elections, the_winner_tells_those_who_ask_where_its_epoch_began) {
    win();
    elapse_ticks(5);
    take_handshakes(&peers[4]);
    cr_expect(cast(4, 0, 0, 0));
    expect_text(take_handshakes(&peers[4]), "standing");
    rt_host_standing answer = peers[4].probe.standing;
    cr_expect(answer.parent_id == EPOCH_ID && answer.epoch_id != EPOCH_ID &&
              answer.epoch == EPOCH + 1 && answer.first_tick == settled_tick);
    elapse_ballots(30);
    expect_text(take_handshakes(server), ""); // it closed the match, so it is in no fork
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
    cr_expect(list.key == KEY && list.epoch_id == welcome.epoch_id && list.epoch == EPOCH + 1 &&
              list.voters[0] == 0xa && list.voters[1] == 0xa &&
              rt_same_address(&list.addresses[1], &peers[1].address));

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
