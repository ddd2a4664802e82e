// Which match a client is in, and the rules of host migration.
#include "checks/tests/driver.h"

static driven *bob;

// All three machines are at tick 11.
static void open_with_bob(void) {
    OPEN_MATCH(.game.migrates = true);
    bob = drive_player("bob", server, 2);
    drive_settle(server, "");
    drive_confirm(ann, "");
    drive_confirm(bob, "");
}

static bool is_in_match_of(const driven *client, const driven *host) {
    return client->checked->joined == host->checked->hosted;
}

DrivenTest(epochs, a_client_is_in_the_match_that_had_its_world_or_else_the_one_it_sent_to) {
    OPEN_EMPTY();
    driven *first = drive_server("first"), *twin = drive_server("twin");
    driver.seed++;
    driven *other = drive_server("other");
    ann = drive_player("ann", first, 1);
    EXPECT_TRUE(is_in_match_of(ann, first));
    EXPECT_TRUE(is_in_match_of(drive_player("bob", twin, 1), twin));

    drive_leave(ann);
    checks_datagram_sent(ann->checked, other->checked, 1);
    drive_receive(ann, first->world, 0);
    EXPECT_TRUE(is_in_match_of(ann, twin)); // the newer of the two that had it

    drive_leave(ann);
    checks_datagram_sent(ann->checked, first->checked, 1);
    driver.seed++;
    drive_receive(ann, drive_new_match(ann), 0);
    EXPECT_FOUND("desync hashes/worlds-differ at 10 on ann: first");
}

DrivenTest(epochs, a_host_is_its_own_server_until_its_match_ends) {
    OPEN_EMPTY();
    ann = drive_start("ann", false);
    drive_host(ann);
    server = drive_server("server");
    drive_join(ann, server, 1);
    EXPECT_TRUE(is_in_match_of(ann, ann));
    drive_leave(ann);
    drive_join(ann, server, 1);
    EXPECT_TRUE(is_in_match_of(ann, server));
}

DrivenTest(epochs, a_client_never_moves_to_an_unrelated_match) {
    OPEN_MATCH(.game.migrates = true);
    driver.seed++;
    driven *other = drive_server("other");
    drive_join(ann, other, 1);
    EXPECT_FOUND("desync hashes/worlds-differ at 10 on ann: server");
    bob = drive_player("bob", other, 1);
    drive_take_over(bob, 1);
    drive_join(ann, bob, 1);
    EXPECT_FOUND("desync hashes/worlds-differ at 10 on ann: server");
}

// No call returns between the welcome and the world, so bob's `info` still has the old epoch.
DrivenTest(epochs, a_world_that_both_hosts_had_belongs_to_the_epoch_that_it_came_with) {
    open_with_bob();
    drive_take_over(ann, 1);
    driven *newcomer = drive_start("cat", false);
    drive_receive(newcomer, server->world, 0);
    EXPECT_TRUE(is_in_match_of(newcomer, server));
    drive_receive(bob, server->world, 0);
    EXPECT_TRUE(is_in_match_of(bob, server));
    drive_receive(bob, ann->world, 1);
    EXPECT_TRUE(is_in_match_of(bob, ann));
    drive_settle(server, "count 1");
    drive_settle(ann, "count 2");
    drive_confirm(bob, "count 2");
    EXPECT_FOUND("");
}

DrivenTest(epochs, a_wrong_world_from_a_successor_is_compared_with_the_host_that_was_asked) {
    open_with_bob();
    drive_take_over(ann, 1);
    drive_settle(ann, "count 1");
    drive_settle(server, "count 2");
    drive_step(bob, "count 3");
    drive_receive(bob, bob->world, 1);
    EXPECT_FOUND("desync hashes/worlds-differ at 12 on bob: server");
    checks_datagram_sent(bob->checked, ann->checked, 1);
    drive_receive(bob, bob->world, 1);
    EXPECT_FOUND("liveness/confirmed-ticks-lost at 12 on bob: ann\n"
                 "desync hashes/worlds-differ at 12 on bob: ann");
}

DrivenTest(epochs, a_successor_must_have_played_in_the_epoch_before) {
    open_with_bob();
    drive_take_over(ann, 2);
    EXPECT_FOUND("liveness/epoch-skipped at 11 on ann");
    EXPECT_MESSAGE(
        "\"ann\" became the host in migration 2 without having played under the previous host");
    drive_leave(bob);
    drive_take_over(bob, 1);
    EXPECT_FOUND("liveness/epoch-skipped at 11 on bob");
    EXPECT_REACHED("host-migrated", 0);
}

DrivenTest(epochs, a_successor_must_start_from_a_world_that_the_old_host_settled) {
    open_with_bob();
    drive_step(ann, "");
    drive_take_over(ann, 1);
    EXPECT_FOUND("hashes/unsettled-tick-confirmed at 12 on ann");

    open_with_bob();
    drive_settle(server, "count 1");
    drive_step(ann, "count 2");
    drive_take_over(ann, 1);
    EXPECT_FOUND("desync hashes/worlds-differ at 12 on ann: server");
}

DrivenTest(epochs, a_second_successor_is_allowed_only_if_one_had_seen_the_other_dropped) {
    static const struct {
        uint64_t players[3]; // in ticks 12 to 14
        uint32_t ann_tick, bob_tick;
        bool is_allowed;
    } cases[] = {
        {{3, 3, 3}, 11, 14, false}, {{3, 2, 2}, 11, 12, false}, {{3, 2, 2}, 11, 13, true},
        {{3, 2, 2}, 11, 14, true},  {{3, 1, 1}, 12, 11, false}, {{3, 1, 1}, 13, 11, true},
        {{3, 0, 0}, 13, 11, true},  {{3, 0, 0}, 12, 11, false}, {{2, 3, 2}, 11, 12, true},
        {{7, 3, 3}, 14, 14, false},
    };
    for (size_t i = 0; i < RTK_COUNT_(cases); i++) {
        open_with_bob();
        for (uint32_t tick = 12; tick <= 14; tick++) {
            driver.players = cases[i].players[tick - 12];
            drive_settle(server, "");
        }
        drive_copy(ann, hashes_world_at(server->checked->hosted, cases[i].ann_tick));
        drive_copy(bob, hashes_world_at(server->checked->hosted, cases[i].bob_tick));
        drive_take_over(ann, 1);
        drive_take_over(bob, 1);
        EXPECT_FOUND(cases[i].is_allowed
                         ? ""
                         : drive_format("liveness/two-successors at %u on bob: server|ann",
                                        cases[i].bob_tick));
        EXPECT_REACHED("host-migrated", 2);
    }
    EXPECT_MESSAGE("\"bob\" replaced \"server\" as the host, but \"ann\" had already done so: the "
                   "match has two hosts");
    drive_take_over(drive_player("spectator", server, 0), 1);
    EXPECT_FOUND("liveness/two-successors at 14 on spectator: server|ann");
}

DrivenTest(epochs, a_second_successor_is_allowed_once_a_vote_may_have_lapsed) {
    for (uint64_t waited_us = 1999999; waited_us <= 2000000; waited_us++) {
        open_with_bob();
        checks_set_time(driver.checks, 5000000);
        bob->info.state = RTK_RECONNECTING;
        drive_return(bob);
        drive_take_over(ann, 1);
        checks_set_time(driver.checks, 5000000 + waited_us);
        drive_return(bob);
        drive_take_over(bob, 1);
        EXPECT_FOUND(waited_us < 2000000 ? "liveness/two-successors at 11 on bob: server|ann" : "");
    }
}

// ---- Forks

static void yield(driven *host, rtk_state state) {
    NOTE(host, LOCAL, STATE, .number = RTK_IDLE);
    host->info = (rtk_machine_info){.state = state, .ending = RTK_ENDED_SUPERSEDED};
    drive_return(host);
}

static bool knows_of_fork(const driven *machine, const driven *host) {
    return forks_find_unmerged(machine->checked) == host->checked->hosted;
}

DrivenTest(epochs, one_match_is_required_of_forks_that_have_an_address_in_the_other) {
    open_with_bob();
    drive_server("unrelated");
    EXPECT_TRUE(!forks_find_unmerged(ann->checked));
    drive_take_over(ann, 1);
    drive_join(ann, ann, 1);
    EXPECT_REACHED("match-forked", 1);
    EXPECT_TRUE(knows_of_fork(ann, server) && knows_of_fork(server, ann) &&
                knows_of_fork(bob, ann));

    // Each side is handed on to a player who joined only that side.
    driven *cat = drive_player("cat", ann, 3), *dan = drive_player("dan", server, 3);
    drive_leave(ann);
    drive_take_over(cat, 2);
    bob->info.state = RTK_RECONNECTING;
    drive_return(bob);
    drive_leave(server);
    checks_set_time(driver.checks, 9000000);
    drive_take_over(dan, 1);
    drive_join(bob, dan, 2);
    EXPECT_TRUE(!forks_find_unmerged(cat->checked) && !forks_find_unmerged(dan->checked));
    EXPECT_TRUE(knows_of_fork(bob, cat));
    driven *const involved[] = {bob, cat, dan};
    for (size_t i = 0; i < RTK_COUNT_(involved); i++) {
        involved[i]->checked->info.identity = 7 + i;
        forks_note_admission(driver.checks, &(rtk_client_info){7 + i, .ending = RTK_ENDED_KICKED});
        EXPECT_TRUE(!forks_find_unmerged(bob->checked));
        involved[i]->checked->was_kicked = false;
    }
    drive_leave(bob);
    drive_join(bob, dan, 2);
    EXPECT_TRUE(!forks_find_unmerged(bob->checked));
}

DrivenTest(epochs, one_match_is_broken_if_every_host_yields) {
    open_with_bob();
    checks_set_time(driver.checks, 1);
    drive_take_over(ann, 1);
    checks_set_time(driver.checks, 2);
    yield(ann, RTK_CONNECTING);
    EXPECT_FOUND("");
    EXPECT_REACHED("fork-merged", 1);
    yield(server, RTK_IDLE);
    EXPECT_FOUND("liveness/no-fork-survived at 11 on server");

    for (int overlaps = 0; overlaps <= 1; overlaps++) {
        open_with_bob();
        drive_take_over(ann, 1);
        checks_set_time(driver.checks, (uint64_t)overlaps);
        drive_stop(server, false);
        yield(ann, RTK_CONNECTING);
        EXPECT_FOUND(overlaps ? "" : "liveness/no-fork-survived at 11 on ann");
    }
}

DrivenTest(epochs, a_follower_may_not_have_confirmed_more_than_the_first_successor_had) {
    for (int is_ahead = 0; is_ahead <= 1; is_ahead++) {
        open_with_bob();
        driven *cat = drive_player("cat", server, 3);
        drive_settle(server, "");
        if (is_ahead) {
            drive_confirm(cat, "");
        }
        drive_take_over(ann, 1);
        drive_settle_many(ann, 3);
        drive_join(bob, ann, 2);
        drive_take_over(bob, 2);
        EXPECT_FOUND("");
        drive_join(cat, bob, 3);
        EXPECT_TRUE(is_in_match_of(cat, bob));
        EXPECT_FOUND(is_ahead ? "liveness/confirmed-ticks-lost at 14 on cat: ann" : "");
    }
    EXPECT_MESSAGE(
        "\"cat\" lost confirmed ticks in a host migration: it had confirmed tick 12, but "
        "the new host \"ann\" resumed from tick 11");
}

DrivenTest(epochs, the_latest_host_is_that_of_the_newest_epoch_that_isnt_over) {
    open_with_bob();
    drive_server("unrelated");
    EXPECT_TEXT(checks_latest_host(driver.checks, "server"), "server");
    EXPECT_TEXT(checks_latest_host(driver.checks, "nobody"), NULL);
    drive_take_over(ann, 1);
    EXPECT_TEXT(checks_latest_host(driver.checks, "server"), "ann");
    EXPECT_TEXT(checks_latest_host(driver.checks, "ann"), NULL);
    drive_join(bob, ann, 2);
    drive_take_over(bob, 2);
    EXPECT_TEXT(checks_latest_host(driver.checks, "server"), "bob");
    drive_stop(bob, false);
    drive_leave(server);
    EXPECT_TEXT(checks_latest_host(driver.checks, "server"), "ann");
    drive_host(server);
    EXPECT_TEXT(checks_latest_host(driver.checks, "server"), "server");
    drive_leave(server);
    EXPECT_TEXT(checks_latest_host(driver.checks, "server"), NULL);
}
