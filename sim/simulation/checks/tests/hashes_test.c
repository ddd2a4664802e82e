// The Hashes check, and the server's worlds that it keeps.
#include "checks/tests/driver.h"

#include <inttypes.h>

#define DESYNC(tick) "desync hashes/worlds-differ at " #tick " on ann: server"
#define UNSETTLED(tick) "hashes/unsettled-tick-confirmed at " #tick " on ann"

DrivenTest(hashes, a_confirmed_world_that_differs_is_reported_with_both_sides) {
    OPEN_MATCH();
    drive_settle(server, "count 1");
    drive_confirm(ann, "count 1");
    EXPECT_FOUND("");
    drive_settle(server, "count 2");
    const rtk_world *expected = server->world;
    drive_settle(server, "count 3");
    drive_confirm(ann, "count 3");
    EXPECT_FOUND(DESYNC(12));
    EXPECT_MESSAGE("\"ann\" differs from \"server\"");
    EXPECT_TEXT(drive_last_finding()->field, "Tally.count");
    EXPECT_TEXT(drive_last_finding()->cause, "unknown");
    EXPECT_TEXT(drive_last_finding()->detail, "Tally.count\n  server  2\n  ann     3");
    EXPECT_TEXT(driver.desync_names[0], "ann");
    EXPECT_TEXT(driver.desync_names[1], "server");
    EXPECT_TRUE(driver.desync_worlds[0] == ann->world && driver.desync_worlds[1] == expected);
}

DrivenTest(hashes, a_received_world_is_compared_and_a_predicted_one_is_not) {
    OPEN_MATCH();
    drive_settle(server, "count 1");
    NOTE_WORLD(ann, CLIENT, TICK_END, drive_step(ann, "count 2"));
    EXPECT_FOUND("");
    drive_receive(ann, ann->world, 0);
    EXPECT_FOUND(DESYNC(11));
}

DrivenTest(hashes, a_host_that_plays_is_compared_with_its_own_server) {
    OPEN_EMPTY();
    ann = drive_start("ann", false);
    drive_host(ann);
    drive_join(ann, ann, 1);
    const rtk_world *first = ann->world;
    drive_settle(ann, "count 1");
    drive_restore(ann, first);
    drive_confirm(ann, "count 2");
    EXPECT_FOUND("desync hashes/worlds-differ-on-host at 11 on ann: ann");
}

DrivenTest(hashes, a_desync_that_the_client_detects_is_always_reported) {
    OPEN_MATCH();
    drive_settle(server, "");
    NOTE_WORLD(ann, CLIENT, DESYNC, drive_step(ann, ""));
    EXPECT_FOUND(DESYNC(11));
    uint64_t hash = rtk_world_hash(ann->world);
    EXPECT_TEXT(drive_last_finding()->detail,
                drive_format("the hashes are %016" PRIx64 " and %016" PRIx64
                             ", but no field differs",
                             hash, hash));
    NOTE_WORLD(ann, CLIENT, DESYNC, drive_step(ann, ""));
    EXPECT_FOUND(DESYNC(12));
    drive_leave(ann);
    NOTE_WORLD(ann, CLIENT, DESYNC, ann->world);
    EXPECT_FOUND("");
}

DrivenTest(hashes, only_a_tick_that_its_server_has_settled_may_be_confirmed) {
    OPEN_MATCH();
    NOTE(server, SERVER, TICK_BEGIN, .tick = 11);
    drive_confirm(ann, "");
    EXPECT_FOUND(UNSETTLED(11));
    EXPECT_MESSAGE("\"ann\" confirmed a tick that no server has finalized");

    drive_leave(ann);
    drive_confirm(ann, "");
    EXPECT_FOUND(UNSETTLED(12));

    drive_settle_many(server, 3);
    driver.first_tick = 9;
    drive_receive(ann, drive_new_match(ann), 0);
    EXPECT_FOUND(UNSETTLED(9));

    OPEN_EMPTY(.game.has_secrets = true);
    ann = drive_start("ann", false);
    drive_receive(ann, drive_new_match(ann), 0);
    drive_return(ann);
    EXPECT_FOUND(UNSETTLED(10));
}

DrivenTest(hashes, ignored_fields_may_differ_and_are_left_out_of_a_report) {
    OPEN_MATCH(.ignored = "Tally.count");
    drive_settle(server, "count 1");
    drive_confirm(ann, "count 2");
    EXPECT_FOUND("");
    drive_settle(server, "noise 1");
    drive_confirm(ann, "");
    EXPECT_FOUND(DESYNC(12));
    EXPECT_TEXT(drive_last_finding()->field, "Tally.noise");
    drive_settle_many(server, 513);
    drive_confirm(ann, "noise 1");
    EXPECT_FOUND(DESYNC(13));
}

DrivenTest(hashes, the_field_is_named_while_the_client_is_less_than_512_ticks_behind) {
    OPEN_MATCH(.only_hashes = true);
    drive_settle(server, "");
    uint64_t hash = rtk_world_hash(server->world);
    drive_settle_many(server, 512);
    drive_confirm(ann, "count 1");
    EXPECT_FOUND(DESYNC(11));
    EXPECT_TEXT(drive_last_finding()->field, NULL);
    EXPECT_TEXT(drive_last_finding()->detail,
                drive_format("the hashes are %016" PRIx64 " and %016" PRIx64 ", but the server's "
                             "state of that tick is too old to compare field by field",
                             rtk_world_hash(ann->world), hash));
    drive_confirm(ann, "");
    EXPECT_FOUND(DESYNC(12));
    EXPECT_TEXT(drive_last_finding()->field, "Tally.count");
}

DrivenTest(hashes, hashes_are_compared_while_the_client_is_less_than_65536_ticks_behind) {
    OPEN_MATCH(.only_hashes = true, .first_tick = UINT32_MAX - 1);
    drive_settle_many(server, 65537);
    drive_confirm(ann, "count 1");
    EXPECT_FOUND("");
    drive_confirm(ann, "");
    EXPECT_FOUND(DESYNC(0));
    drive_confirm(ann, "count 0");
    drive_receive(ann, server->world, 0);
    EXPECT_FOUND("");
}

static uint32_t kept_worlds(void) {
    uint32_t count = 0;
    for (uint32_t tick = 0; tick < 30; tick++) {
        const rtk_world *world = hashes_world_at(server->checked->hosted, tick);
        EXPECT_TRUE(!world || rtk_world_tick(world) == tick);
        count += world != NULL;
    }
    return count;
}

DrivenTest(hashes, the_servers_worlds_are_kept_only_while_some_client_may_need_them) {
    static const struct {
        rtk_state state; // of a machine that has no world yet
        bool is_running;
        uint32_t kept;
    } cases[] = {{RTK_IDLE, true, 3},
                 {RTK_PLAYING, true, 3},
                 {RTK_CONNECTING, true, 6},
                 {RTK_LOADING, true, 6},
                 {RTK_LOADING, false, 3}};
    for (size_t i = 0; i < 2 * RTK_COUNT_(cases); i++) {
        OPEN_MATCH(.only_hashes = i % 2);
        driven *bob = drive_start("bob", false);
        bob->info.state = cases[i / 2].state;
        drive_return(bob);
        if (!cases[i / 2].is_running) {
            drive_stop(bob, false);
        }
        drive_settle_many(server, 4);
        for (int tick = 11; tick <= 13; tick++) {
            drive_confirm(ann, "");
        }
        drive_settle(server, "");
        EXPECT_NUMBER(kept_worlds(), cases[i / 2].kept);
    }
    drive_stop(ann, false);
    drive_settle(server, "");
    EXPECT_NUMBER(kept_worlds(), 1);
}

DrivenTest(hashes, the_worlds_of_a_server_that_has_faulted_are_not_read) {
    OPEN_MATCH();
    drive_settle(server, "count 1");
    sandbox_fail(server->copy->box, "planted", "a planted fault");
    drive_confirm(ann, "count 2");
    EXPECT_FOUND(DESYNC(11));
    EXPECT_TRUE(!drive_last_finding()->field && !driver.desync_worlds[1]);
}

DrivenTest(hashes, each_settled_and_each_confirmed_world_is_passed_on) {
    OPEN_MATCH(.only_hashes = true);
    EXPECT_TRUE(driver.settled.world == server->world && !driver.settled.record);
    drive_settle(server, "");
    EXPECT_NUMBER(driver.settled_count, 2);
    EXPECT_TRUE(driver.settled.world == server->world && driver.settled.record == &server->record);
    EXPECT_TRUE(driver.settled.copy == server->copy && driver.settled.server_copy == server->copy);
    drive_confirm(ann, "");
    EXPECT_NUMBER(driver.confirmed_count, 1);
    EXPECT_TRUE(driver.confirmed.world == ann->world && driver.confirmed.copy == ann->copy);
    EXPECT_TRUE(driver.confirmed.server_world == server->world);
    EXPECT_TRUE(driver.confirmed.server_copy == server->copy);
    EXPECT_NUMBER(driver.confirmed.match_id, driver.settled.match_id);
    drive_host(server);
    EXPECT_TRUE(driver.confirmed.match_id != driver.settled.match_id);
}

DrivenTest(hashes, a_run_that_keeps_only_hashes_checks_and_counts_nothing_else) {
    OPEN_MATCH(.only_hashes = true, .game.has_secrets = true, .first_tick = UINT32_MAX);
    drive_settle(server, "spawn 1, Plan 1 5, heat nan");
    drive_confirm(ann, "spawn 1, Plan 1 5, heat nan");
    NOTE(ann, LOCAL, RELEASED, .text = "sound");
    NOTE(server, SERVER, ERROR, .text = "misuse");
    ann->info.clock_jumps++;
    drive_return(ann);
    EXPECT_FOUND("");
    EXPECT_REACHED("tick-wrapped", 0);
    EXPECT_REACHED("clock-jump", 0);
    NOTE_WORLD(ann, CLIENT, DESYNC, ann->world);
    EXPECT_FOUND(DESYNC(0));
    EXPECT_NUMBER(drive_unload(ann), 0);
}
