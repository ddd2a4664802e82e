// What a client predicts and sends, when it rolls back, and what it counts and notes meanwhile.
#include "rig/scripted_server.h"

TestSuite(predictions, .fini = close_rig);

static const rtk_join_desc player = {0}, spectator = {.spectator = true};

static int since_start(uint32_t tick) {
    return rtk_ticks_after(tick, FIRST_TICK);
}

// Says each tick that runs as "tick:inputs+commands", with a question mark if it is a prediction.
static void say_ticks(const rtk_note *note) {
    int tick = since_start(note->tick);
    const rtk_record *record = note->record;
    if (note->kind == RTK_NOTE_TICK_BEGIN) {
        cr_expect(!note->predicted || !record->patch.size, "a patch is for one settled tick");
        say("%d:%d%d%d+%u%s", tick, record->inputs[0], record->inputs[1], record->inputs[2],
            record->command_count, note->predicted ? "?" : "");
    } else if (note->kind == RTK_NOTE_RESTORING) {
        say("restoring%d%s", since_start(rtk_world_tick(note->world)), note->data ? "whole" : "");
    } else if (note->kind == RTK_NOTE_ROLLBACK) {
        say("undid%d@%d", (int)note->number, tick);
    } else if (note->kind == RTK_NOTE_CONFIRMED) {
        say("confirmed%d", tick);
    } else if (note->kind == RTK_NOTE_DESYNC) {
        say("desync%d", tick);
    } else if (note->kind == RTK_NOTE_WORLD) {
        say("world%d", tick);
    }
}

static void start(rtk_join_desc desc, uint32_t ticks_ahead) {
    watch = NULL;
    start_playing(desc, ticks_ahead);
    watch = say_ticks;
}

static void hold(uint8_t move) {
    cr_assert_eq(rtk_machine_set_input(machine, &(Stick){move}), RTK_OK);
}

// Frames this short leave the clock's lead as it is.
static void predict_next_tick(void) {
    for (uint32_t tick = machine_info()->predicted_tick; machine_info()->predicted_tick == tick;) {
        cr_assert_eq(machine_info()->state, RTK_PLAYING);
        elapse(SEND_INTERVAL_US);
    }
}

Test(predictions, prediction_rollback_follows_any_difference_from_the_record_and_only_that) {
    start(player, 0);
    const rtk_bytes own = encoded(RTK_VALUE(Shout, 1)), nod = encoded(RTK_DEFAULT(Nod));
    const rtk_bytes longer = BYTES(own.data[0], own.data[1], 0);
    const struct {
        const char *difference;
        uint8_t inputs[3];
        uint32_t command_count;
        rtk_command commands[2];
        uint64_t absent;
    } cases[] = {
        {NULL, {5, 0, 0}, 2, {{{1}, nod}, {{1}, own}}, 0},
        {"its own input", {4, 0, 0}, 2, {{{1}, nod}, {{1}, own}}, 0},
        {"the last player's input", {5, 0, 1}, 2, {{{1}, nod}, {{1}, own}}, 0},
        {"the players", {5, 0, 0}, 2, {{{1}, nod}, {{1}, own}}, 4},
        {"a missing command", {5, 0, 0}, 1, {{{1}, nod}}, 0},
        {"a command's sender", {5, 0, 0}, 2, {{{1}, nod}, {{2}, own}}, 0},
        {"a command's size", {5, 0, 0}, 2, {{{1}, nod}, {{1}, longer}}, 0},
        {"a command's value", {5, 0, 0}, 2, {{{1}, nod}, {{1}, encoded(RTK_VALUE(Shout, 2))}}, 0},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        start(player, 0);
        hold(5);
        rtk_machine_send(machine, RTK_DEFAULT(Nod));
        rtk_machine_send(machine, RTK_VALUE(Shout, 1));
        predict_next_tick();
        expect_said("1:500+2?");
        memcpy(next.inputs, cases[i].inputs, 3);
        next.players ^= cases[i].absent;
        confirm(
            (rtk_record){.commands = cases[i].commands, .command_count = cases[i].command_count});
        const char *difference = cases[i].difference;
        const rtk_machine_info *info = machine_info();
        cr_expect(info->rollbacks == (difference != NULL) && info->desyncs == 0 &&
                      info->ticks_run == 1 + info->rollbacks,
                  "%s", difference ? difference : "no difference");
    }
}

Test(predictions, a_rollback_is_counted_and_noted_with_the_ticks_that_it_undid) {
    start(player, 3);
    confirm((rtk_record){0});
    expect_said("confirmed1");
    next.inputs[1] = 7;
    confirm((rtk_record){0});
    expect_said("restoring1 undid2@1 2:070+0 confirmed2 3:070+0?");
    next.inputs[1] = 8;
    confirm((rtk_record){0});
    next.inputs[1] = 9;
    confirm((rtk_record){0});
    expect_said("restoring2 undid1@2 3:080+0 confirmed3 4:090+0 confirmed4");
    const rtk_machine_info *info = machine_info();
    cr_expect(info->rollbacks == 2 && info->ticks_undone == 3 && info->deepest_rollback == 2);
    cr_expect(info->ticks_run == 7 && info->clock_jumps == 1);
}

Test(predictions, a_player_who_is_out_of_the_roster_predicts_none_of_its_own_input_or_commands) {
    start(player, 0);
    hold(5);
    next.players = 6;
    confirm((rtk_record){0});
    rtk_machine_send(machine, RTK_DEFAULT(Nod));
    predict_next_tick();
    confirm((rtk_record){0});
    expect_said("1:000+0 confirmed1 2:000+0? confirmed2");
}

Test(predictions, commands_once_are_predicted_on_the_ticks_that_the_server_would_run_them) {
    start(player, 1);
    for (int i = 0; i <= RTK_MAX_COMMANDS_PER_TICK; i++) {
        rtk_machine_send(machine, RTK_DEFAULT(Nod));
    }
    rtk_machine_send(machine, RTK_DEFAULT(Whisper));
    rtk_machine_send(machine, RTK_DEFAULT(Nod));
    for (int i = 0; i < 4; i++) {
        predict_next_tick();
    }
    expect_said("2:000+16? 3:000+2? 4:000+1? 5:000+0?");
    cr_expect_eq(machine_info()->pending_commands, 19);
    rtk_machine_roll_back(machine, 1, (rtk_player){0}, NULL);
    expect_words(take_said(), WORDS("1:000+0? 2:000+16? 3:000+2? 4:000+1? 5:000+0?"));

    // A server that drops commands counts them, and runs none.
    next.commands_taken[0] = 18;
    confirm((rtk_record){0});
    cr_expect_eq(machine_info()->pending_commands, 1);
    take_said();
    rtk_bytes nod = encoded(RTK_DEFAULT(Nod));
    rtk_command sixteen[16];
    for (size_t i = 0; i < COUNT(sixteen); i++) {
        sixteen[i] = (rtk_command){{1}, nod};
    }
    confirm((rtk_record){.commands = sixteen, .command_count = 16});
    expect_said("restoring1 undid4@1 2:000+16 confirmed2 3:000+1? 4:000+0? 5:000+0?");
}

Test(predictions, prediction_window_is_counted_as_full_only_when_the_clock_is_past_it) {
    for (uint32_t ahead = 4; ahead <= 5; ahead++) {
        start((rtk_join_desc){.window_ticks = 4}, ahead);
        cr_expect(ticks_predicted() == 4 && machine_info()->window_waits == ahead - 4);
    }
    // No stall is too long.
    elapse(INT64_MAX);
    cr_expect_eq(ticks_predicted(), 4);
    // Without a connection, it isn't the window that it waits for.
    uint64_t waits = machine_info()->window_waits;
    send_close(server, RTK_ENDED_TIMEOUT);
    elapse(0);
    cr_expect_eq(machine_info()->window_waits, waits);
}

static rtk_note frame;

static void keep_frame(const rtk_note *note) {
    if (note->kind == RTK_NOTE_FRAME_BEGIN) {
        frame = *note;
    }
}

static float blend(void) {
    watch = keep_frame;
    cr_assert_eq(rtk_machine_frame(machine, time_us), RTK_OK);
    return frame.blend;
}

Test(predictions, view_blend_follows_the_clock_and_shows_the_newest_tick_while_it_waits) {
    start((rtk_join_desc){.window_ticks = 2}, 2);
    cr_expect_float_eq(blend(), 0.6, 0.01);
    cr_expect(since_start(rtk_world_tick(frame.world)) == 2 &&
              since_start(rtk_world_tick(frame.confirmed)) == 0 && frame.player.number == 1);
    elapse(TICK_US / 2);
    cr_expect_eq(blend(), 1, "for the server");
    for (int i = 0; i < 4; i++) {
        write_record((rtk_record){0});
    }
    hand_over();
    cr_expect_eq(blend(), 0, "at the start of a tick");

    start(player, 5);
    send_close(server, RTK_ENDED_TIMEOUT);
    elapse(TICK_US / 4);
    cr_expect_float_eq(blend(), 0.6, 0.01, "the clock runs without a connection");
    admit((Welcome){0}, 2);
    cr_expect(ticks_predicted() == 5 && blend() == 1, "for a new clock that is behind");

    start_joining(machine_game, player);
    challenge();
    write_welcome((Welcome){0});
    hand_over();
    blend();
    cr_expect(!frame.world && !frame.player.number);
    write_world();
    hand_over();
    elapse(TICK_US / 2);
    cr_expect_eq(blend(), 1, "for the clock");
    elapse(3 * TICK_US);
    cr_expect(ticks_predicted() == 0 && machine_info()->state == RTK_LOADING);
}

Test(predictions, a_backlog_of_records_is_worked_off_256_at_a_time_before_any_prediction) {
    start_playing(player, 0);
    for (int i = 0; i < 300; i++) {
        write_record((rtk_record){0});
    }
    flush(server);
    elapse(302 * TICK_US);
    cr_expect(since_start(machine_info()->confirmed_tick) == 256 && ticks_predicted() == 0);
    elapse(0);
    cr_expect(since_start(machine_info()->confirmed_tick) == 300 && ticks_predicted() == 2);
}

Test(predictions, desync_repair_asks_for_one_world_and_keeps_predicting_until_it_comes) {
    start(player, 0);
    take_messages(server);
    next.inputs[1] = 7;
    confirm((rtk_record){.check = 1});
    confirm((rtk_record){0});
    rtk_machine_fetch_world(machine);
    rtk_machine_send(machine, RTK_DEFAULT(Nod));
    predict_next_tick();
    expect_said("1:070+0 desync1 2:070+1?");
    expect_text(take_messages(server), "repair");
    cr_expect(machine_info()->desyncs == 1 && machine_info()->confirmed_tick == FIRST_TICK);
    skip_record();
    write_world();
    hand_over();
    expect_said("restoring3whole world3");
    predict_next_tick();
    expect_said("4:070+1?");
    expect_text(take_messages(server), "ready command");
}

static uint32_t world_epoch;

static void keep_epoch(const rtk_note *note) {
    if (note->kind == RTK_NOTE_WORLD) {
        world_epoch = note->epoch;
    }
}

Test(predictions, a_world_is_noted_with_the_epoch_of_the_server_that_sent_it) {
    watch = keep_epoch;
    start_joining(small_game((rtk_game_desc){.host_migration = true}), player);
    admit((Welcome){.epoch = 3}, 0);
    cr_expect(world_epoch == 3 && machine_info()->epoch == 3);
}

// ---- What it sends

static rtk_bytes inputs_sent(void) {
    return (rtk_bytes){server->extra, server->extra_size};
}

#define TICK_BYTES(tick) (uint8_t)(FIRST_TICK + (tick)), 0xff

Test(predictions, loss_tolerance_repeats_the_inputs_that_are_neither_acknowledged_nor_settled) {
    start_playing(player, 2);
    hold(5);
    predict_next_tick();
    cr_expect(same_bytes(inputs_sent(), BYTES(TICK_BYTES(3), 1, 5, 2, 0)));
    confirm((rtk_record){0});
    predict_next_tick();
    cr_expect(same_bytes(inputs_sent(), BYTES(TICK_BYTES(4), 2, 5, 1, 0)));
    // An acknowledgement counts once the match's time runs, when it comes with an arrival.
    flush(server);
    predict_next_tick();
    cr_expect(same_bytes(inputs_sent(), BYTES(TICK_BYTES(5), 3, 5, 1, 0)));
    report_arrival(4);
    cr_expect(same_bytes(inputs_sent(), BYTES(TICK_BYTES(6), 4, 5, 1, 0)));
    predict_next_tick();
    cr_expect(same_bytes(inputs_sent(), BYTES(TICK_BYTES(7), 1, 5)));

    start_playing(spectator, 2);
    predict_next_tick();
    cr_expect(server->extra_size == 0 && machine_info()->player.number == 0);
    cr_expect_eq(rtk_machine_send(machine, RTK_DEFAULT(Nod)), RTK_MISUSE);
    expect_words(rtk_machine_error(machine), WORDS("spectator"));
}

Test(predictions, as_many_of_the_newest_inputs_are_sent_as_fit) {
    const uint32_t sizes[] = {76, 256, 1}, runs[] = {6, 2, 8};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        start_joining(adapter_game((rtk_adapter){.input_size = sizes[i]}), player);
        admit((Welcome){0}, 0);
        uint8_t input[RTK_MAX_INPUT_BYTES] = {0};
        for (input[0] = 1; input[0] <= 8; input[0]++) {
            rtk_machine_set_input(machine, input);
            predict_next_tick();
        }
        cr_expect_eq(server->extra_size, 2 + runs[i] * (1 + sizes[i]));
        cr_expect_eq(server->extra[3], 8);
    }
}

static void expect_datagram_after(uint64_t wait_us) {
    uint32_t count = server->data_count;
    elapse(wait_us - 1);
    cr_expect_eq(server->data_count, count, "before %d us", (int)wait_us);
    elapse(1);
    cr_expect_eq(server->data_count, count + 1, "after %d us", (int)wait_us);
}

Test(predictions, a_client_sends_every_2_ms_at_most_and_every_50_ms_with_nothing_new) {
    start_joining(small_game((rtk_game_desc){0}), (rtk_join_desc){.window_ticks = 2});
    challenge();
    hand_over();
    expect_datagram_after(SEND_INTERVAL_US);
    write_welcome((Welcome){0});
    write_world();
    hand_over();
    report_arrival(2);
    expect_datagram_after(SEND_INTERVAL_US);
    expect_datagram_after(50000);
    flush_with(server, BYTES(0x40, 0xfb, 0xff, 4)); // four have arrived, the last at tick 2
    expect_datagram_after(50000);
    cr_expect_eq(server->extra_size, 0, "all its inputs are acknowledged");
    rtk_machine_fetch_world(machine);
    expect_datagram_after(SEND_INTERVAL_US);
}

Test(predictions, clock_sync_adds_a_lead_for_the_datagrams_that_the_server_lacks) {
    for (uint32_t lost = 0; lost < 2; lost++) {
        start_playing((rtk_join_desc){.window_ticks = RTK_MAX_WINDOW_TICKS}, 0);
        for (int i = 0; i < 20; i++) {
            counted_before += lost && i % 4 == 0;
            report_arrival(0);
        }
        // Much slower trips make the clock jump to its target, which shows the whole lead.
        uint64_t jumps = machine_info()->clock_jumps;
        for (int i = 0; i < 3; i++) {
            report_arrival(150);
        }
        cr_expect_eq(machine_info()->clock_jumps, jumps + 1);
        cr_expect_eq(ticks_predicted(), lost ? 153 : 150);
    }
}

Test(predictions, clock_sync_starts_afresh_however_long_the_last_connection_lasted) {
    start_playing(player, 0);
    report_arrival(100000);
    report_arrival(200000);
    send_close(server, RTK_ENDED_TIMEOUT);
    elapse(0);
    uint64_t waits = machine_info()->window_waits;
    admit((Welcome){0}, 2);
    cr_expect_eq(machine_info()->window_waits, waits);
}

Test(predictions, commands_once_are_sent_once_with_the_tick_that_they_were_predicted_on) {
    start_playing(player, 2);
    take_messages(server);
    for (uint16_t sent = 1; sent <= 2; sent++) {
        rtk_machine_send(machine, RTK_DEFAULT(Nod));
        predict_next_tick();
        rt_message message = {0};
        cr_assert(take_message(server, &message) && message.kind == RT_COMMAND);
        cr_expect_eq(rt_get_uint(&message.body, 4), machine_info()->predicted_tick);
        cr_expect(
            same_bytes((rtk_bytes){message.body.at, message.body.left}, encoded(RTK_DEFAULT(Nod))));
        expect_text(take_messages(server), "");
        next.commands_taken[0] = sent;
        confirm((rtk_record){0});
        cr_expect_eq(machine_info()->pending_commands, 0);
    }
}

// ---- Rollbacks on demand

Test(predictions, a_forced_rollback_predicts_wrong_ticks_and_then_the_right_ones_again) {
    start(player, 0);
    next.players = 3;
    next.inputs[0] = next.inputs[1] = 1;
    confirm((rtk_record){0});
    hold(2);
    predict_next_tick();
    take_said();
    cr_expect_eq(rtk_machine_roll_back(machine, 2, (rtk_player){2}, &(Stick){9}), RTK_OK);
    expect_said("3:190+0? 4:190+0? restoring1 undid3@1 2:210+0?");
    rtk_machine_roll_back(machine, 1, (rtk_player){0}, &(Stick){9});
    rtk_machine_roll_back(machine, 1, (rtk_player){1}, NULL);
    expect_said("3:990+0? restoring1 undid2@1 2:210+0? 3:010+0? restoring1 undid2@1 2:210+0?");

    watch = NULL;
    cr_expect_eq(rtk_machine_roll_back(machine, RTK_MAX_WINDOW_TICKS, (rtk_player){3}, NULL), 0);
    cr_expect_eq(machine_info()->deepest_rollback, RTK_MAX_WINDOW_TICKS);
    const uint32_t past_limits[][2] = {{0, 1}, {RTK_MAX_WINDOW_TICKS + 1, 1}, {1, 4}};
    for (size_t i = 0; i < COUNT(past_limits); i++) {
        rtk_player whose = {past_limits[i][1]};
        cr_expect_eq(rtk_machine_roll_back(machine, past_limits[i][0], whose, NULL), RTK_LIMIT);
        expect_words(rtk_machine_error(machine), WORDS("1 to 240", "up to 3"));
    }
    cr_expect_eq(rtk_machine_roll_back(machine, 1, (rtk_player){1}, &(Stick){10}), RTK_BAD_DATA);
    expect_words(rtk_machine_error(machine), WORDS("Stick.move"));
}

Test(predictions, a_sync_test_runs_ahead_of_each_settled_tick_and_then_runs_it_again) {
    start(player, 0);
    cr_expect_eq(rtk_machine_sync_test(machine, 1), RTK_MISUSE);
    expect_words(rtk_machine_error(machine), WORDS("spectator"));

    start(spectator, 1);
    cr_expect_eq(rtk_machine_sync_test(machine, RTK_MAX_WINDOW_TICKS + 1), RTK_LIMIT);
    expect_words(rtk_machine_error(machine), WORDS("240"));
    cr_expect_eq(rtk_machine_sync_test(machine, RTK_MAX_WINDOW_TICKS), RTK_OK);
    cr_expect_eq(rtk_machine_sync_test(machine, 2), RTK_OK);
    elapse(3 * TICK_US);
    confirm((rtk_record){0});
    expect_said("restoring0 undid1@0 1:000+0 confirmed1");
    next.inputs[0] = 4;
    confirm((rtk_record){.commands = &(rtk_command){{1}, encoded(RTK_DEFAULT(Nod))},
                         .command_count = 1});
    expect_said("2:400+1? 3:400+0? restoring1 undid2@1 2:400+1 confirmed2");
    confirm((rtk_record){.patch = BYTES(0xff)});
    rtk_machine_sync_test(machine, 0);
    elapse(0);
    cr_expect_gt(ticks_predicted(), 0);
}

Test(predictions, hot_reload_runs_the_predicted_ticks_again_and_a_new_version_is_a_misprediction) {
    const rtk_game *rebuilt = small_game((rtk_game_desc){.version = 2});
    start(player, 1);
    take_messages(server);
    rtk_machine_hot_reload(machine, rebuilt);
    expect_said("restoring0 undid1@0 1:000+0?");
    next.version = 2;
    confirm((rtk_record){0});
    expect_said("restoring0 undid1@0 1:000+0 confirmed1");
    elapse(SEND_INTERVAL_US);
    expect_text(take_messages(server), "version");
}
