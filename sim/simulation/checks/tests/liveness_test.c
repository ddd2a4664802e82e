// The Liveness check, and what scripts wait for when they settle.
#include "checks/tests/driver.h"

#define SECOND_US UINT64_C(1000000)
#define EXPECT_AWAITED(text) EXPECT_TEXT(checks_unsettled(driver.checks), text)
#define NO_INPUT "\"ann\" hasn't had its input confirmed by the server"
#define SERVER_BEHIND(tick, next)                                                                  \
    "\"server\" is behind the server: it has confirmed tick " #tick ", but not tick " #next

static void show(driven *machine) {
    NOTE(machine, LOCAL, FRAME_BEGIN, .world = machine->world, .confirmed = machine->world);
    NOTE(machine, LOCAL, FRAME_END, .tick = 0);
}

// Only `player` holds this input. Every other byte of the record differs from call to call.
static void note_input(driven *machine, rtk_note note, uint32_t player, uint8_t input) {
    static uint8_t inputs[EDITABLE_PLAYERS * RTK_MAX_INPUT_BYTES], filler;
    size_t size = rtk_game_get_info(machine->copy->game)->input_size;
    filler++;
    for (size_t i = 0; i < sizeof inputs; i++) {
        inputs[i] = i / size + 1 == player ? input : filler;
    }
    note.side = RTK_SIDE_CLIENT;
    note.record = &(rtk_record){.inputs = input ? inputs : NULL};
    checks_note(machine->checked, &note);
}

static void predict(uint32_t tick, uint8_t input) {
    note_input(ann, (rtk_note){.kind = RTK_NOTE_TICK_BEGIN, .tick = tick, .predicted = true}, 1,
               input);
}

static void run_next_tick(rtk_note_kind kind, uint8_t input) {
    drive_settle(server, "");
    const rtk_world *world = drive_step(ann, "");
    note_input(ann, (rtk_note){.kind = kind, .tick = rtk_world_tick(world), .world = world}, 1,
               input);
}

static void confirm(uint8_t input) {
    run_next_tick(RTK_NOTE_CONFIRMED, input);
}

static void begin_settling(void) {
    driver.players = 1;
    checks_begin_settling(driver.checks);
    drive_return(server);
    drive_return(ann);
}

static void deliver_input(void) {
    predict(rtk_world_tick(ann->world) + 1, 5);
    confirm(5);
}

// The run must be given exactly this long to converge, and then have this finding.
static void expect_verdict(uint64_t since_s, uint64_t bound_s, const char *found) {
    checks_set_time(driver.checks, (since_s + bound_s) * SECOND_US - 1);
    EXPECT_TRUE(!checks_converged(driver.checks));
    EXPECT_FOUND("");
    checks_set_time(driver.checks, (since_s + bound_s) * SECOND_US);
    EXPECT_TRUE(checks_converged(driver.checks));
    EXPECT_FOUND(found);
}

DrivenTest(liveness, the_confirmed_tick_rises_by_one_and_a_whole_world_never_lowers_it) {
    OPEN_MATCH();
    drive_settle_many(server, 5);
    drive_confirm(ann, "");
    const rtk_world *earlier = ann->world;
    NOTE_WORLD(ann, CLIENT, CONFIRMED, earlier);
    EXPECT_FOUND("liveness/confirmed-tick-went-back at 11 on ann");
    EXPECT_MESSAGE("\"ann\" confirmed a tick again: its confirmed tick went from 11 to 11");
    drive_step(ann, "");
    drive_confirm(ann, "");
    EXPECT_FOUND("liveness/confirmed-tick-skipped at 13 on ann");
    EXPECT_MESSAGE("\"ann\" skipped ticks: its confirmed tick went from 11 to 13");
    NOTE_WORLD(ann, CLIENT, ROLLBACK, earlier);
    drive_receive(ann, ann->world, 0);
    drive_receive(ann, server->world, 0);
    EXPECT_FOUND("");
    drive_receive(ann, earlier, 0);
    EXPECT_FOUND("liveness/confirmed-tick-went-back at 11 on ann");
    drive_receive(ann, server->world, 0);
    drive_leave(ann);
    drive_receive(ann, earlier, 0);
    EXPECT_FOUND("");
}

DrivenTest(liveness, no_datagram_is_over_1200_bytes) {
    OPEN_MATCH();
    checks_datagram_sent(ann->checked, NULL, 1200);
    checks_datagram_sent(ann->checked, NULL, 1201);
    EXPECT_FOUND("liveness/datagram-too-large on ann");
    EXPECT_MESSAGE("\"ann\" sent a datagram of 1201 bytes, which is over the limit of 1200");
}

DrivenTest(liveness, settling_waits_for_each_step_in_turn) {
    OPEN_MATCH();
    driver.players = 1;
    for (uint32_t round = 0; round < 2; round++) {
        ann->info.predicted_tick = rtk_world_tick(ann->world);
        checks_begin_settling(driver.checks);
        checks_call_returned(server->checked, &server->info, false);
        EXPECT_AWAITED("\"server\" hasn't run a frame");
        drive_return(server);
        EXPECT_AWAITED("\"ann\" hasn't run a frame");
        NOTE(ann, CLIENT, COMMAND_SENT, .type = RTK_TYPE(Move), .data = &(Move){1},
             .number = 2 * round + 1);
        drive_return(ann);
        checks_call_returned(ann->checked, &ann->info, false);
        NOTE(ann, CLIENT, COMMAND_SENT, .type = RTK_TYPE(Chat), .data = &(Chat){1},
             .number = 2 * round + 2);
        EXPECT_AWAITED(NO_INPUT);
        deliver_input();
        drive_return(ann);
        EXPECT_AWAITED("\"ann\" sent a command Move that the server hasn't run");
        NOTE(server, SERVER, COMMAND_RUN, .type = RTK_TYPE(Move), .data = &(Move){1},
             .player = {1});
        EXPECT_AWAITED(round ? SERVER_BEHIND(13, 14) : SERVER_BEHIND(11, 12));
        drive_settle(server, "");
        uint32_t tick = rtk_world_tick(server->world);
        EXPECT_AWAITED(
            drive_format("\"ann\" is behind the server: it has confirmed tick %u, but not tick %u",
                         tick - 1, tick));
        show(ann);
        drive_confirm(ann, "");
        EXPECT_AWAITED(
            drive_format("\"ann\" hasn't shown a frame since it confirmed tick %u", tick));
        show(ann);
        EXPECT_AWAITED(NULL);
        NOTE(server, SERVER, COMMAND_RUN, .type = RTK_TYPE(Chat), .data = &(Chat){1},
             .player = {1});
    }
}

DrivenTest(liveness, input_has_arrived_once_a_new_tick_is_confirmed_as_first_predicted) {
    OPEN_MATCH();
    ann->info.predicted_tick = 11;
    begin_settling();
    deliver_input(); // it was predicted before settling began
    EXPECT_AWAITED(NO_INPUT);
    predict(12, 5);
    predict(12, 4);
    confirm(4);
    EXPECT_AWAITED(NO_INPUT);
    note_input(ann, (rtk_note){.kind = RTK_NOTE_TICK_BEGIN, .tick = 13}, 1, 5);
    confirm(5);
    EXPECT_AWAITED(NO_INPUT);
    predict(14 + 256, 5);
    confirm(5);
    EXPECT_AWAITED(NO_INPUT);
    predict(15, 5);
    note_input(ann, (rtk_note){.kind = RTK_NOTE_TICK_END, .tick = 15, .world = ann->world}, 1, 5);
    EXPECT_AWAITED(NO_INPUT);
    confirm(5);
    confirm(4);
    EXPECT_AWAITED(SERVER_BEHIND(16, 17));
}

DrivenTest(liveness, input_also_arrives_at_tick_zero_by_default_in_a_desync_and_on_a_host) {
    OPEN_MATCH(.first_tick = UINT32_MAX);
    begin_settling();
    predict(0, 0);
    confirm(0);
    EXPECT_AWAITED(SERVER_BEHIND(0, 1));

    OPEN_MATCH();
    begin_settling();
    predict(11, 5);
    run_next_tick(RTK_NOTE_DESYNC, 5);
    EXPECT_FOUND("desync hashes/worlds-differ at 11 on ann: server");
    EXPECT_AWAITED(SERVER_BEHIND(11, 12));

    OPEN_MATCH();
    begin_settling();
    ann->info.player.number = 0; // it has lost its player slot
    drive_return(ann);
    driver.players = 0;
    predict(11, 5);
    confirm(4);
    EXPECT_AWAITED(SERVER_BEHIND(11, 12));

    OPEN_EMPTY();
    server = ann = drive_start("ann", false);
    drive_host(ann);
    drive_join(ann, ann, 1);
    begin_settling();
    EXPECT_AWAITED(NO_INPUT);
    drive_settle(ann, "");
    NOTE_WORLD(ann, CLIENT, CONFIRMED, ann->world);
    EXPECT_AWAITED("\"ann\" is behind the server: it has confirmed tick 11, but not tick 12");
}

DrivenTest(liveness, only_input_from_after_a_machine_plays_in_its_present_match_counts) {
    OPEN_MATCH();
    ann->info.state = RTK_RECONNECTING;
    begin_settling();
    EXPECT_AWAITED("\"ann\" is still reconnecting");
    ann->info.state = RTK_PLAYING;
    ann->info.predicted_tick = 11;
    drive_return(ann);
    deliver_input();
    EXPECT_AWAITED(NO_INPUT);
    deliver_input();
    drive_settle_many(server, 5);
    drive_receive(ann, server->world, 0);
    show(ann);

    drive_leave(ann);
    drive_host(server);
    drive_join(ann, server, 1);
    EXPECT_AWAITED(NO_INPUT);
    deliver_input();
    EXPECT_AWAITED(SERVER_BEHIND(11, 12));
    confirm(5);
    EXPECT_AWAITED("\"ann\" hasn't shown a frame since it confirmed tick 12");
}

// Ticks pass and machines loop until nothing is awaited, or for long enough.
static const char *settle_with(driven *const *clients, size_t count) {
    checks_begin_settling(driver.checks);
    const char *awaited = "";
    for (int i = 0; awaited && i < 3; i++) {
        drive_return(server);
        drive_settle(server, "");
        for (size_t c = 0; c < count; c++) {
            drive_confirm(clients[c], "");
            drive_return(clients[c]);
        }
        awaited = checks_unsettled(driver.checks);
    }
    return awaited;
}

DrivenTest(liveness, spectators_owe_no_input_and_machines_that_show_no_match_owe_no_frame) {
    OPEN_EMPTY();
    driver.players = 0;
    server = drive_start("server", false);
    drive_host(server);
    driven *watcher = drive_start("watcher", true);
    drive_join(watcher, server, 0);
    EXPECT_TEXT(checks_not_playing(driver.checks), NULL);
    EXPECT_TEXT(settle_with(&watcher, 1), NULL);

    driven *idle = drive_start("idle", false), *former = drive_server("former");
    drive_leave(former);
    drive_return(idle);
    drive_return(former);
    EXPECT_AWAITED(NULL);
}

DrivenTest(liveness, a_script_waits_for_a_departure_but_not_for_a_crashed_player) {
    OPEN_MATCH();
    driven *bob = drive_player("bob", server, 2);
    drive_stop(ann, false);
    drive_stop(bob, true);
    EXPECT_TEXT(settle_with(NULL, 0), "\"server\" hasn't noticed that player 2 left");

    driver.seed++;
    driven *other = drive_server("other");
    drive_return(other);
    drive_stop(drive_player("cat", other, 2), false);
    EXPECT_AWAITED("\"server\" hasn't noticed that player 2 left");
    drive_stop(other, false);
    EXPECT_TRUE(!checks_converged(driver.checks));
    drive_settle(server, "");
    EXPECT_TRUE(checks_converged(driver.checks));

    drive_leave(server);
    EXPECT_AWAITED(NULL);
}

DrivenTest(liveness, a_client_whose_host_is_gone_is_awaited_only_if_it_can_find_out) {
    static const struct {
        bool crashes, migrates, has_successor, script_waits;
        uint64_t bound_s;
    } cases[] = {{false, false, false, true, 0},
                 {true, false, false, false, 0},
                 {true, true, false, true, 20},
                 {true, true, true, true, 50}};
    for (size_t i = 0; i < RTK_COUNT_(cases); i++) {
        OPEN_MATCH(.game.migrates = cases[i].migrates);
        driven *bob = cases[i].has_successor ? drive_player("bob", server, 2) : NULL;
        drive_stop(server, !cases[i].crashes);
        if (bob) {
            drive_take_over(bob, 1);
        }
        checks_set_time(driver.checks, 7 * SECOND_US);
        checks_begin_converging(driver.checks);
        drive_return(ann);
        EXPECT_AWAITED(cases[i].script_waits ? "\"ann\" hasn't noticed that its match is over"
                                             : NULL);
        if (cases[i].bound_s) {
            expect_verdict(7, cases[i].bound_s, bob ? "liveness/match-end-missed on ann" : "");
        } else {
            EXPECT_TRUE(checks_converged(driver.checks));
        }
    }
    EXPECT_MESSAGE("\"ann\" hasn't noticed that its match is over, 50 seconds after the injected "
                   "faults stopped");
}

DrivenTest(liveness, one_match_must_be_left_at_the_end_of_a_run) {
    OPEN_MATCH(.game.migrates = true);
    drive_take_over(ann, 1);
    drive_join(ann, ann, 0);
    checks_begin_converging(driver.checks);
    drive_return(server);
    drive_return(ann);
    for (int i = 0; i < 2; i++) {
        EXPECT_TRUE(!checks_converged(driver.checks));
        drive_settle(server, "");
        drive_settle(ann, "");
        NOTE_WORLD(ann, CLIENT, CONFIRMED, ann->world);
        show(ann);
    }
    expect_verdict(0, 50, "liveness/match-forked on server");
    EXPECT_MESSAGE("\"server\" is still in one copy of the match while \"ann\" hosts another, 50 "
                   "seconds after the injected faults stopped");
}

DrivenTest(liveness, no_election_is_awaited_without_a_running_client_of_a_lost_host) {
    OPEN_MATCH(.game.migrates = true);
    driven *idle = drive_start("idle", false);
    begin_settling();
    drive_return(idle);
    deliver_input();
    EXPECT_TRUE(!checks_converged(driver.checks));
    confirm(5);
    show(ann);
    EXPECT_TRUE(checks_converged(driver.checks));
    drive_stop(server, false);
    EXPECT_TRUE(!checks_converged(driver.checks));
    drive_stop(ann, false);
    EXPECT_TRUE(checks_converged(driver.checks));
}

DrivenTest(liveness, a_machine_that_is_joining_must_get_in_unless_nobody_hosts_there) {
    enum {
        NOWHERE,
        HOSTS,
        ITSELF,
        NEVER_HOSTED,
        HAS_LEFT,
        COUNT
    };
    for (int target = NOWHERE; target < COUNT; target++) {
        OPEN_EMPTY();
        ann = drive_start("ann", false);
        server = drive_start("server", true);
        if (target == HOSTS || target == HAS_LEFT) {
            drive_host(server);
        }
        if (target == HAS_LEFT) {
            drive_leave(server);
        }
        checks_datagram_sent(ann->checked, target == NOWHERE ? NULL : server->checked, 1);
        drive_return(server);
        EXPECT_TRUE(!checks_converged(driver.checks)); // an idle machine must still run a frame
        if (target == ITSELF) {
            drive_host(ann);
        }
        ann->info.state = RTK_CONNECTING;
        drive_return(ann);
        EXPECT_AWAITED("\"ann\" is still connecting");
        if (target < NEVER_HOSTED) {
            expect_verdict(0, 20, "liveness/not-playing on ann: connecting");
        } else {
            EXPECT_TRUE(checks_converged(driver.checks));
        }
    }
}

DrivenTest(liveness, each_lag_that_outlasts_the_bound_has_its_own_code) {
    OPEN_MATCH(.game.has_secrets = true);
    drive_return(server);
    checks_begin_converging(driver.checks);
    expect_verdict(0, 20, "liveness/no-frame-run on server");
    NOTE(ann, CLIENT, COMMAND_SENT, .type = RTK_TYPE(Move), .data = &(Move){1}, .number = 1);
    begin_settling();
    expect_verdict(0, 20, "liveness/input-not-confirmed on ann");
    deliver_input();
    expect_verdict(0, 20, "ledger/command-not-run on ann: Move");
    NOTE(ann, CLIENT, COMMAND_LOST, .number = 1);
    expect_verdict(0, 20, "liveness/confirmation-behind on server");
    static const char *const edits[] = {"spawn 1, control 1 1", "Vitals 1 5"};
    for (size_t i = 0; i < RTK_COUNT_(edits); i++) {
        drive_settle(server, edits[i]);
        drive_confirm(ann, edits[i]);
    }
    expect_verdict(0, 20, "liveness/presentation-behind on ann");
    show(ann);
    drive_settle(server, "Vitals 1 6");
    drive_confirm(ann, "");
    drive_return(ann);
    expect_verdict(0, 20, "audience/owner-state-behind on ann");
}

DrivenTest(liveness, a_machine_is_playing_once_it_has_shown_a_frame_of_its_match) {
    OPEN_MATCH();
    driven *bob = drive_start("bob", false);
    EXPECT_TEXT(checks_not_playing(driver.checks), "\"ann\" hasn't shown a frame of its match");
    NOTE(ann, LOCAL, FRAME_BEGIN, .tick = 0);
    EXPECT_TEXT(checks_not_playing(driver.checks), "\"ann\" hasn't shown a frame of its match");
    show(ann);
    drive_return(ann);
    EXPECT_TEXT(checks_not_playing(driver.checks), NULL);
    bob->info.state = RTK_LOADING;
    drive_return(bob);
    EXPECT_TEXT(checks_not_playing(driver.checks), "\"bob\" is still loading");
    drive_stop(bob, false);
    drive_leave(ann);
    drive_host(ann);
    EXPECT_TEXT(checks_not_playing(driver.checks), NULL);
}

DrivenTest(liveness, a_client_that_cannot_read_the_servers_data_is_reported_once) {
    OPEN_MATCH();
    ann->info.ending = RTK_ENDED_BAD_DATA;
    drive_return(ann);
    drive_return(ann);
    EXPECT_FOUND("liveness/data-refused at 10 on ann");
}

DrivenTest(liveness, a_lost_connection_needs_a_cause) {
    enum {
        NONE,
        LOSS,
        HOLD,
        OWN_STALL,
        HOST_STALL,
        SAME_TOKEN,
        CAUSES
    };
    for (int cause = NONE; cause < CAUSES; cause++) {
        OPEN_MATCH();
        ann->info.token = 1;
        server->info.token = cause == SAME_TOKEN;
        for (uint64_t step = 0; step < 10; step++) {
            rtk_netsim_packet packet = {.sent_us = step * SECOND_US / 20};
            rtk_netsim_event event = {RTK_NETSIM_SENT, .time_us = packet.sent_us, &packet};
            checks_set_time(driver.checks, packet.sent_us);
            checks_network_event(driver.checks, &event);
            event.kind = cause == LOSS ? RTK_NETSIM_LOST : RTK_NETSIM_DELIVERED;
            if (cause != HOLD) {
                checks_network_event(driver.checks, &event);
            }
            if (cause != HOST_STALL || step == 0) {
                drive_return(server);
            }
            if (cause != OWN_STALL || step == 0) {
                drive_return(ann);
            }
        }
        ann->info.reconnects++;
        drive_return(ann);
        EXPECT_FOUND(cause == NONE ? "liveness/connection-lost at 10 on ann" : "");
    }
}
