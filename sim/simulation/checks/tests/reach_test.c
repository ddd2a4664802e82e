// The Reach check: the exact count of each state, and the findings for states that were missed.
#include "checks/reach.h"
#include "checks/tests/driver.h"

#include <string.h>

// Runs the client's steps, which have semicolons between them. "back N" rolls back N ticks, and
// anything else is the edits of a predicted tick.
static void play(const char *steps) {
    const rtk_world *timeline[16] = {ann->world};
    size_t latest = 0;
    for (; *(steps += strspn(steps, "; ")); steps += strcspn(steps, ";")) {
        if (strncmp(steps, "back", 4) == 0) {
            latest -= (size_t)(steps[5] - '0');
            drive_restore(ann, timeline[latest]);
            NOTE_WORLD(ann, CLIENT, ROLLBACK, ann->world);
        } else {
            timeline[++latest] =
                drive_step(ann, drive_format("%.*s", (int)strcspn(steps, ";"), steps));
            NOTE_WORLD(ann, CLIENT, TICK_END, ann->world);
        }
    }
}

DrivenTest(reach, what_a_rollback_did_to_each_entity_is_counted_once) {
    static const struct {
        const char *steps;
        uint64_t rollbacks, same, undone, reused, survived;
    } cases[] = {
        {"spawn 1; spawn 2 3; back 1; spawn 2 3; count 1", 1, 2, 0, 0, 0},
        {"spawn 1; count 1; back 2; spawn 2; count 1; count 1", 1, 0, 1, 1, 0},
        {"spawn 1; back 1; count 1; count 1", 1, 0, 1, 0, 0},
        {"count 1; back 1; spawn 1", 1, 0, 0, 0, 0},
        {"spawn 1 3; destroy 1, destroy 2; back 1; destroy 2; count 1", 1, 0, 0, 0, 1},
        // The handle is taken later, by another entity or by the same one.
        {"spawn 1 3; back 1; count 1; count 1; spawn 4; spawn 5 6; count 1", 1, 0, 3, 3, 0},
        {"spawn 1; back 1; count 1; back 1; spawn 1; back 1; spawn 2", 3, 0, 2, 1, 0},
        {"spawn 1; destroy 1; spawn 2; back 2; count 1; count 1; destroy 1; spawn 3", 1, 0, 1, 1,
         1},
        {"spawn 1 33; back 1; count 1; spawn 41 73", 1, 0, 33, 32, 0},
        // Only the end of a replay counts, even if another rollback interrupts it.
        {"count 1; spawn 1; back 2; count 1; back 1; count 1; spawn 1", 2, 1, 0, 0, 0},
        {"count 1; spawn 1; back 2; count 1; count 1; back 2; spawn 2; destroy 2", 2, 0, 1, 0, 0},
    };
    for (size_t i = 0; i < RTK_COUNT_(cases); i++) {
        OPEN_MATCH();
        play(cases[i].steps);
        EXPECT_REACHED("rollback", cases[i].rollbacks);
        EXPECT_REACHED("same-spawn-replayed", cases[i].same);
        EXPECT_REACHED("spawn-undone", cases[i].undone);
        EXPECT_REACHED("handle-reused", cases[i].reused);
        EXPECT_REACHED("destroy-undone", cases[i].survived);
    }
}

DrivenTest(reach, a_whole_world_ends_what_rollbacks_began) {
    OPEN_MATCH();
    play("spawn 1; back 1; count 1; spawn 1 1; back 2");
    EXPECT_REACHED("spawn-undone", 1);
    drive_receive(ann, server->world, 0);
    play("count 1; count 1");
    EXPECT_REACHED("spawn-undone", 1);

    OPEN_MATCH();
    play("spawn 1; back 1; count 1");
    drive_receive(ann, server->world, 0);
    play("spawn 2");
    EXPECT_REACHED("handle-reused", 0);
    drive_receive(ann, server->world, 0);
    EXPECT_NUMBER(drive_unload(ann), 0);
}

DrivenTest(reach, an_adapters_predicted_worlds_are_never_retained) {
    OPEN_MATCH(.adapter = DESCRIBED_GAUGE_GAME);
    NOTE_WORLD(ann, CLIENT, TICK_END, drive_step(ann, ""));
    EXPECT_NUMBER(drive_unload(ann), 0);
    drive_settle(server, "");
    EXPECT_REACHED("tick-played", 1);
}

DrivenTest(reach, a_whole_world_in_a_match_is_a_gap_or_a_repair_or_both) {
    OPEN_MATCH();
    drive_settle(server, "");
    drive_confirm(ann, "");
    drive_receive(ann, server->world, 0);
    EXPECT_REACHED("gap", 0);
    EXPECT_REACHED("repair", 0);
    NOTE_WORLD(ann, CLIENT, DESYNC, ann->world);
    EXPECT_FOUND("desync hashes/worlds-differ at 11 on ann: server");
    for (int i = 0; i < 2; i++) {
        drive_settle(server, "");
        drive_receive(ann, server->world, 0);
    }
    EXPECT_REACHED("gap", 2);
    EXPECT_REACHED("repair", 1);
}

DrivenTest(reach, the_servers_ticks_count_players_wraps_and_versions) {
    OPEN_EMPTY(.first_tick = UINT32_MAX - 2);
    server = drive_server("server");
    game_copy *rebuilt = drive_build((editable_desc){.version = 2});
    checks_begin_reload(server->checked, rebuilt);
    checks_end_reload(server->checked, true);
    rtk_match_add_version(server->match, rebuilt->game);
    driver.version = 1;
    drive_settle_many(server, 2);
    EXPECT_REACHED("version-changed", 0);
    EXPECT_REACHED("tick-wrapped", 0);
    driver.version = 2;
    driver.players = 0;
    drive_settle_many(server, 3);
    EXPECT_REACHED("version-changed", 1);
    EXPECT_REACHED("tick-wrapped", 1);
    EXPECT_REACHED("tick-played", 2);
}

DrivenTest(reach, changes_of_control_and_roles_count_while_the_player_is_in_the_match) {
    OPEN_MATCH(.game.has_secrets = true);
    driver.players = 9;
    drive_settle(server, "spawn 1 2, control 1 1, control 2 4, roles 1 4");
    drive_settle_many(server, 3);
    driver.players = 0;
    drive_settle(server, "");
    EXPECT_REACHED("control-changed", 2);
    EXPECT_REACHED("roles-changed", 1);
}

static void enter(driven *machine, rtk_state state) {
    machine->info.state = state;
    drive_return(machine);
}

DrivenTest(reach, a_machines_own_counters_and_clock_are_followed) {
    OPEN_MATCH();
    for (uint64_t i = 1; i <= 2; i++) {
        ann->info.window_waits += 2;
        ann->info.late_inputs += 3;
        ann->info.clock_jumps += 5;
        ann->info.ending = RTK_ENDED_LEFT_BEHIND;
        drive_return(ann);
    }
    ann->info.ending = RTK_ENDED_LEFT;
    drive_return(ann);
    EXPECT_REACHED("window-full", 4);
    EXPECT_REACHED("late-input", 6);
    EXPECT_REACHED("clock-jump", 10);
    EXPECT_REACHED("left-behind", 1);
    static const uint64_t clocks_us[] = {5, 5, UINT64_MAX, 3, 4};
    for (size_t i = 0; i < RTK_COUNT_(clocks_us); i++) {
        checks_set_clock(ann->checked, clocks_us[i]);
    }
    EXPECT_REACHED("clock-wrapped", 1);
}

DrivenTest(reach, a_reconnect_is_a_return_to_the_same_epoch) {
    OPEN_MATCH();
    enter(ann, RTK_PLAYING);
    enter(ann, RTK_RECONNECTING);
    ann->info.epoch = 1;
    enter(ann, RTK_RECONNECTING);
    enter(ann, RTK_PLAYING);
    EXPECT_REACHED("reconnect", 0);
    enter(ann, RTK_RECONNECTING);
    enter(ann, RTK_RECONNECTING);
    enter(ann, RTK_PLAYING);
    EXPECT_REACHED("reconnect", 1);
}

DrivenTest(reach, a_late_join_is_one_that_began_after_play_did) {
    OPEN_MATCH();
    driven *early = drive_start("early", false), *idle = drive_start("idle", false);
    enter(early, RTK_CONNECTING);
    drive_settle(server, "");
    enter(early, RTK_LOADING);
    drive_join(early, server, 2);
    EXPECT_REACHED("late-join", 0);

    enter(idle, RTK_CONNECTING);
    drive_join(idle, server, 3);
    EXPECT_REACHED("late-join", 1);
    enter(idle, RTK_RECONNECTING);
    enter(idle, RTK_PLAYING);
    drive_leave(idle);
    enter(idle, RTK_LOADING);
    drive_receive(idle, server->world, 0);
    enter(idle, RTK_LOADING);
    EXPECT_REACHED("late-join", 1);
    enter(idle, RTK_PLAYING);
    EXPECT_REACHED("late-join", 2);

    drive_leave(idle);
    enter(idle, RTK_CONNECTING);
    drive_host(idle);
    drive_leave(idle);
    idle->info.hosting = true;
    enter(idle, RTK_LOADING);
    drive_join(idle, server, 3);
    EXPECT_REACHED("late-join", 2);
}

DrivenTest(reach, a_packets_faults_count_when_it_is_delivered_or_lost) {
    OPEN_EMPTY();
    for (int i = 0; i < 4; i++) {
        rtk_netsim_packet packet = {.duplicate = i < 1, .reordered = i < 2, .corrupted = i < 3};
        for (rtk_netsim_event_kind kind = RTK_NETSIM_SENT; kind <= RTK_NETSIM_LOST; kind++) {
            checks_network_event(driver.checks,
                                 &(rtk_netsim_event){.kind = kind, .packet = &packet});
        }
    }
    EXPECT_REACHED("packet-duplicated", 1);
    EXPECT_REACHED("packet-reordered", 2);
    EXPECT_REACHED("packet-corrupted", 3);
    EXPECT_REACHED("packet-lost", 4);
}

DrivenTest(reach, a_games_states_are_listed_after_the_built_in_ones) {
    static const char *const hoped[] = {"won", "drawn", NULL};
    OPEN_MATCH(.game.hoped_states = hoped);
    EXPECT_TEXT(checks_state_name(driver.checks, REACH_STATE_COUNT), NULL);
    NOTE(server, SERVER, STARTING, .tick = 10);
    NOTE(server, SERVER, REACHED, .text = "won");
    NOTE(ann, LOCAL, REACHED, .text = "won");
    NOTE(ann, LOCAL, REACHED, .text = "paused");
    NOTE(ann, CLIENT, REACHED, .text = "predicted");
    static const char *const last[] = {"packet-corrupted", "won", "drawn", "paused", NULL};
    static const uint64_t counts[] = {0, 2, 0, 1};
    for (size_t i = 0; i < RTK_COUNT_(last); i++) {
        EXPECT_TEXT(checks_state_name(driver.checks, REACH_STATE_COUNT - 1 + i), last[i]);
        if (last[i]) {
            EXPECT_REACHED(last[i], counts[i]);
            EXPECT_NUMBER(reach_is_built_in(&driver.result, last[i]), i == 0);
        }
    }
    EXPECT_TEXT(checks_state_name(driver.checks, 0), "tick-played");
    EXPECT_TRUE(reach_is_built_in(&driver.result, "tick-played"));
}

DrivenTest(reach, a_games_state_takes_the_name_of_a_built_in_one) {
    static const char *const hoped[] = {"tick-played", NULL};
    OPEN_MATCH(.game.hoped_states = hoped);
    NOTE(server, SERVER, STARTING, .tick = 10);
    drive_settle_many(server, 2);
    NOTE(server, SERVER, REACHED, .text = "kicked");
    EXPECT_REACHED("tick-played", 0);
    EXPECT_REACHED("retick:tick-played", 2);
    EXPECT_REACHED("kicked", 1);
    EXPECT_REACHED("retick:kicked", 0);
    const char *name;
    for (size_t i = 0; (name = checks_state_name(driver.checks, i)); i++) {
        outcome_reach(&driver.result, name, 0);
    }
    EXPECT_NUMBER(driver.result.reached.count, REACH_STATE_COUNT + 2);
    EXPECT_TRUE(!reach_is_built_in(&driver.result, "tick-played"));
    EXPECT_TRUE(reach_is_built_in(&driver.result, "retick:tick-played"));
    EXPECT_TRUE(reach_is_built_in(&driver.result, "rollback"));
}

DrivenTest(reach, a_game_can_name_4096_states) {
    OPEN_MATCH();
    NOTE(server, SERVER, STARTING, .tick = 10);
    for (int i = 0; i < 4096; i++) {
        NOTE(server, SERVER, REACHED, .text = drive_format("%d", i));
    }
    NOTE(server, SERVER, REACHED, .text = "0");
    EXPECT_FOUND("");
    NOTE(server, SERVER, REACHED, .tick = 11, .text = "more");
    EXPECT_FOUND("reach/ at 11 on server");
    EXPECT_MESSAGE("\"server\" reached \"more\", but a game can name at most 4096 states");
    EXPECT_REACHED("0", 2);
    EXPECT_REACHED("more", 0);
}

DrivenTest(reach, a_required_state_that_was_missed_is_reported_with_the_closest_name) {
    OPEN_MATCH();
    NOTE(server, SERVER, REACHED, .text = "victory");
    checks_require(driver.checks, "victory");
    EXPECT_FOUND("");
    checks_require(driver.checks, "victroy");
    EXPECT_FOUND("expectation reach/state-not-reached: victroy");
    EXPECT_MESSAGE("the run never reached \"victroy\"");
    EXPECT_TEXT(drive_last_finding()->detail, "the closest known state is \"victory\"");
    checks_require(driver.checks, "tick-played");
    EXPECT_FOUND("expectation reach/state-not-reached: tick-played");
    EXPECT_TEXT(drive_last_finding()->detail, NULL);
}
