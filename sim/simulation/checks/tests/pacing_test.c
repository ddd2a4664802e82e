// What the checks require of input delay, pauses and saved matches.
#include "checks/tests/driver.h"

#define SECOND_US UINT64_C(1000000)

static void announce(driven *machine, rtk_side side, rtk_pause_cause cause) {
    rtk_pause_state state = {.cause = cause};
    machine->info.pause = state;
    checks_note(machine->checked, &(rtk_note){.kind = RTK_NOTE_PAUSE,
                                              .side = side,
                                              .tick = rtk_world_tick(machine->world),
                                              .data = &state});
}

static void predict_to(uint32_t tick, uint32_t queued_inputs) {
    ann->info.window_ticks = 64;
    ann->info.confirmed_tick = rtk_world_tick(ann->world);
    ann->info.predicted_tick = tick;
    ann->info.queued_inputs = queued_inputs;
    drive_return(ann);
}

DrivenTest(pacing, each_input_is_sampled_once_unless_the_server_has_settled_its_tick) {
    OPEN_MATCH();
    NOTE(ann, CLIENT, INPUT, .tick = 11, .data = (uint8_t[RTK_MAX_INPUT_BYTES]){0});
    drive_settle_many(server, 3);
    for (int i = 0; i < 3; i++) {
        drive_confirm(ann, "");
    }
    NOTE(ann, CLIENT, INPUT, .tick = 14, .data = (uint8_t[RTK_MAX_INPUT_BYTES]){0});
    EXPECT_FOUND("");
    NOTE(ann, CLIENT, INPUT, .tick = 14, .data = (uint8_t[RTK_MAX_INPUT_BYTES]){0});
    EXPECT_FOUND("ledger/input-sampled-twice at 14 on ann");
    NOTE(ann, CLIENT, INPUT, .tick = 16, .data = (uint8_t[RTK_MAX_INPUT_BYTES]){0});
    EXPECT_FOUND("ledger/input-skipped at 16 on ann");
}

DrivenTest(pacing, a_prediction_keeps_to_the_cap_and_to_the_delay) {
    OPEN_MATCH();
    ann->info.prediction_limit_ticks = 3;
    ann->info.input_delay_ticks = 5;
    predict_to(13, 4);
    EXPECT_FOUND("");
    predict_to(14, 4);
    EXPECT_FOUND("liveness/predicted-too-far at 14 on ann");
    predict_to(12, 3);
    EXPECT_FOUND("ledger/input-not-delayed at 12 on ann");
}

DrivenTest(pacing, no_tick_is_run_confirmed_or_predicted_in_a_pause) {
    OPEN_MATCH();
    announce(server, RTK_SIDE_SERVER, RTK_PAUSED_BY_HOST);
    drive_settle(server, "");
    EXPECT_FOUND("liveness/tick-in-pause at 11 on server");
    announce(ann, RTK_SIDE_CLIENT, RTK_PAUSED_BY_HOST);
    drive_confirm(ann, "");
    EXPECT_FOUND("liveness/tick-in-pause at 11 on ann");
    predict_to(12, 0);
    EXPECT_FOUND("liveness/predicted-in-pause at 12 on ann");
}

DrivenTest(pacing, a_paused_match_is_settled_once_all_have_presented_its_last_tick) {
    OPEN_MATCH();
    drive_settle(server, "");
    announce(server, RTK_SIDE_SERVER, RTK_PAUSED_BY_HOST);
    checks_begin_settling(driver.checks);
    drive_return(server);
    drive_return(ann);
    EXPECT_TEXT(checks_unsettled(driver.checks), "\"ann\" hasn't noticed that its match is paused");
    drive_confirm(ann, "");
    announce(ann, RTK_SIDE_CLIENT, RTK_PAUSED_BY_HOST);
    EXPECT_TEXT(checks_unsettled(driver.checks),
                "\"ann\" hasn't shown a frame since it confirmed tick 11");
    NOTE(ann, LOCAL, FRAME_BEGIN, .world = ann->world, .confirmed = ann->world);
    NOTE(ann, LOCAL, FRAME_END, .tick = 0);
    EXPECT_TEXT(checks_unsettled(driver.checks), NULL);
}

DrivenTest(pacing, a_saved_match_must_resume_once_its_players_are_back) {
    for (uint64_t players = 1; players <= 3; players += 2) {
        OPEN_MATCH();
        driver.players = players;
        drive_settle(server, "");
        drive_confirm(ann, "");
        announce(server, RTK_SIDE_SERVER, RTK_PAUSED_FOR_PLAYERS);
        announce(ann, RTK_SIDE_CLIENT, RTK_PAUSED_FOR_PLAYERS);
        checks_begin_converging(driver.checks);
        drive_return(server);
        predict_to(11, 0);
        NOTE(ann, LOCAL, FRAME_BEGIN, .world = ann->world, .confirmed = ann->world);
        NOTE(ann, LOCAL, FRAME_END, .tick = 0);
        checks_set_time(driver.checks, CHECKS_LIVENESS_BOUND_S * SECOND_US);
        EXPECT_TRUE(checks_converged(driver.checks));
        EXPECT_FOUND(players == 1 ? "liveness/return-missed on server" : "");
    }
}

static void pause_again_at(uint64_t seconds, uint32_t ticks_between) {
    checks_set_time(driver.checks, seconds * SECOND_US);
    announce(server, RTK_SIDE_SERVER, RTK_NOT_PAUSED);
    drive_settle_many(server, ticks_between);
    announce(server, RTK_SIDE_SERVER, RTK_PAUSED_BY_MATCH);
    checks_fail_if_stuck_paused(driver.checks);
}

DrivenTest(pacing, a_game_that_stays_paused_for_most_of_a_run_is_not_tested) {
    OPEN_MATCH();
    pause_again_at(4, 1);
    pause_again_at(8, 2);
    EXPECT_FOUND("");
    pause_again_at(9, 1);
    EXPECT_FOUND("expectation liveness/stuck-paused on server");
    EXPECT_MESSAGE("\"server\" was paused by the game for the last 5.0 of the run's 9.0 seconds, "
                   "so the game wasn't tested");
    checks_plan_paused(driver.checks);
    checks_fail_if_stuck_paused(driver.checks);
    pause_again_at(20, 3);
    EXPECT_FOUND("");
}

DrivenTest(pacing, a_match_that_is_hosted_from_a_save_has_the_world_that_was_saved) {
    OPEN_MATCH();
    uint64_t digest = checks_digest_saved_world(server->world);
    checks_compare_with_save(server->checked, server->world, digest);
    EXPECT_FOUND("");
    drive_settle_many(server, 1);
    checks_compare_with_save(server->checked, server->world, digest);
    EXPECT_FOUND("hashes/saved-match-differs at 11 on server");
}
