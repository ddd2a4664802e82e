// Input delay and pauses, on real machines whose datagrams take three ticks.
#include "net/delay.h"
#include "net/pause.h"
#include "net/wire.h"
#include "rig/network.h"
#include "rig/toy_adapter.h"

TestSuite(input_delay, .fini = close_rig);
TestSuite(pause, .fini = close_rig);

enum {
    SECOND_TICKS = TICK_RATE,
    TIMEOUT_US = 1000000
};

// The sampler counts from 1 to 9 over and over, and the match checks that none is out of turn.
typedef struct {
    int32_t inputs, out_of_turn, last, commands, joins, leaves;
    uint32_t input_tick, command_tick;
} Tally;
RTK_SINGLETON(Tally, RTK_FIELD(inputs), RTK_FIELD(out_of_turn), RTK_FIELD(last),
              RTK_FIELD(commands), RTK_FIELD(joins), RTK_FIELD(leaves), RTK_FIELD(input_tick),
              RTK_FIELD(command_tick));
RTK_EMPTY_COMMAND(Count);

typedef struct {
    uint8_t bytes[4000];
} Bulk;
RTK_COMMAND(Bulk, RTK_ARRAY_FIELD(bytes));

static uint32_t counting_player, samples;
static const rtk_pausing_desc *pausing;
static bool migrates;
static rtk_frame seen;

static void sample_count(rtk_sample *sample) {
    if (sample->player.number == counting_player) {
        rtk_write(sample, Controls)->move = (int8_t)(1 + samples++ % 9);
    } else {
        rtk_write(sample, Controls)->move = sample->devices->pressed['x'] ? -1 : 0;
    }
}

static void tally_inputs(rtk_tick *tick) {
    Tally *tally = rtk_write(tick, Tally);
    for (uint32_t number = 1; number <= 2; number++) {
        int8_t move = rtk_input(tick, (rtk_player){number}, Controls)->move;
        tally->input_tick = move < 0 && !tally->input_tick ? tick->number : tally->input_tick;
        if (move > 0) {
            tally->out_of_turn += move != tally->last % 9 + 1;
            tally->last = (uint8_t)move;
            tally->inputs++;
        }
    }
}

static void count(rtk_tick *tick) {
    rtk_write(tick, Tally)->commands++;
    rtk_write(tick, Tally)->command_tick = tick->number;
}

static void count_join(rtk_tick *tick) {
    rtk_write(tick, Tally)->joins++;
}

static void count_leave(rtk_tick *tick) {
    rtk_write(tick, Tally)->leaves++;
}

static void look(rtk_frame *frame) {
    seen = *frame;
}

static void declare(rtk_game *game) {
    declare_blank_game(game);
    RTK_GAME(game, .input = RTK_TYPE(Controls), .host_migration = migrates);
    RTK_SYSTEM(game, tally_inputs, RTK_WRITE(Tally));
    RTK_ON(game, Count, count, RTK_WRITE(Tally));
    RTK_ON(game, Bulk, count, RTK_WRITE(Tally));
    RTK_ON(game, rtk_joined, count_join, RTK_WRITE(Tally));
    RTK_ON(game, rtk_left, count_leave, RTK_WRITE(Tally));
    RTK_VIEW(game, look);
    rtk_set_sampler(game, sample_count);
    if (pausing) {
        rtk_allow_pausing(game, pausing);
    }
}

static const Tally *tally_on(Node *node, rtk_which_world which) {
    return get(world_on(node, which), NO_ENTITY, Tally);
}

static const Tally *tally(void) {
    return tally_on(host, RTK_WORLD_SERVER);
}

static int32_t predicted_ahead(Node *node) {
    return rtk_ticks_after(info(node)->predicted_tick, info(node)->confirmed_tick);
}

static Node *ann, *bob;

static void start(void) {
    serve(declare, (rtk_hosting_desc){.timeout_us = TIMEOUT_US, .first_tick = UINT32_MAX - 150});
    ann = add_player(declare);
    bob = add_player(declare);
}

// The presented tick never goes back, and never advances by more than one in a step.
static void run_smoothly(Node *node, uint32_t ticks) {
    for (uint32_t i = 0; i < ticks * (TICK_US / STEP_US); i++) {
        uint32_t before = info(node)->predicted_tick;
        run_step();
        cr_assert_leq(info(node)->predicted_tick - before, 1);
    }
}

// ---- Input delay

#define DELAY(...) (&(rtk_input_delay_desc){sizeof(rtk_input_delay_desc), __VA_ARGS__})

static void set_delay(Node *node, const rtk_input_delay_desc *desc) {
    cr_assert_eq(rtk_machine_set_input_delay(node->machine, desc), RTK_OK);
}

static void expect_delay_of_input_and_command(Node *node, uint32_t ticks) {
    set_delay(node, DELAY(.ticks = ticks));
    run_smoothly(node, 4 * ticks + 25);
    cr_expect_eq(info(node)->input_delay_ticks, ticks);
    uint32_t presented = info(node)->predicted_tick;
    rtk_machine_set_key(node->machine, 'x', true);
    rtk_machine_send(node->machine, RTK_DEFAULT(Count));
    run_smoothly(node, ticks + 25);
    cr_expect_eq(tally()->input_tick - presented, ticks + 1);
    cr_expect_eq(tally()->command_tick, tally()->input_tick);
}

Test(input_delay, input_delay_holds_an_input_and_a_command_back_by_the_same_ticks) {
    start();
    expect_delay_of_input_and_command(ann, 3);
}

Test(input_delay, input_delay_can_be_longer_than_the_round_trip) {
    start();
    expect_delay_of_input_and_command(ann, 30);
}

Test(input_delay, input_delay_applies_to_the_player_of_the_host) {
    host = play_alone(declare);
    expect_delay_of_input_and_command(host, 5);
}

Test(input_delay, input_delay_loses_and_doubles_no_input_when_it_changes) {
    start();
    counting_player = 1;
    const uint32_t delays[] = {4, 25, 1, 12, 0};
    for (size_t i = 0; i < COUNT(delays); i++) {
        set_delay(ann, DELAY(.ticks = delays[i]));
        run_smoothly(ann, 70);
    }
    cr_expect_eq(tally()->out_of_turn, 0);
    cr_expect_gt(tally()->inputs, 330);
    cr_expect_eq(info(ann)->clock_jumps, 0);
}

Test(input_delay, input_delay_takes_a_tick_off_each_rollback_for_each_of_its_own) {
    start();
    counting_player = 2;
    int32_t undelayed = predicted_ahead(ann);
    set_delay(ann, DELAY(.ticks = 3));
    run_ticks(25);
    cr_expect_eq(predicted_ahead(ann), undelayed - 3);
    set_delay(ann, DELAY(.ticks = 12));
    run_ticks(50);
    uint64_t rollbacks = info(ann)->rollbacks;
    run_smoothly(ann, 50);
    cr_expect(rollbacks > 0 && info(ann)->rollbacks == rollbacks);
}

Test(input_delay, automatic_delay_covers_the_round_trip_up_to_its_maximum) {
    start();
    counting_player = 2;
    set_delay(ann, DELAY(.ticks = 1, .max_ticks = 4));
    run_smoothly(ann, 50);
    cr_expect_eq(info(ann)->input_delay_ticks, 4);
    set_delay(ann, DELAY(.max_ticks = 40));
    run_smoothly(ann, 50);
    uint64_t rollbacks = info(ann)->rollbacks;
    run_smoothly(ann, 50);
    cr_expect_eq(info(ann)->rollbacks, rollbacks);
    cr_expect(info(ann)->input_delay_ticks >= 6 && info(ann)->input_delay_ticks <= 8);
}

// Feeds a record for each tick, after leads that `jitter_ticks` spreads. Returns how often the
// estimate changed.
static uint32_t measure(rt_delay *delay, rt_clock *clock, uint32_t seconds, uint32_t lead_ticks,
                        uint32_t jitter_ticks) {
    static rtk_random random;
    uint32_t changes = 0;
    for (uint32_t i = 0; i < seconds * TICK_RATE; i++) {
        uint32_t before = delay->needed_ticks;
        int64_t lead = lead_ticks + rtk_random_below(&random, jitter_ticks + 1);
        clock->now += RT_TICK_PARTS;
        clock->position = clock->now + lead * RT_TICK_PARTS;
        rt_delay_measure(delay, clock, clock->now, 0);
        changes += delay->needed_ticks != before;
    }
    return changes;
}

Test(input_delay, automatic_delay_rises_quickly_falls_slowly_and_ignores_jitter_and_outages) {
    rt_delay delay = {0};
    rt_clock clock = rt_clock_at(TICK_RATE);
    measure(&delay, &clock, 1, 10, 0);
    cr_expect_eq(delay.needed_ticks, 10);
    cr_expect_eq(measure(&delay, &clock, 3, 4, 0), 0);
    cr_expect_eq(measure(&delay, &clock, 2, 4, 0), 1);
    cr_expect_eq(delay.needed_ticks, 4);
    measure(&delay, &clock, 10, 4, 4);
    cr_expect_eq(measure(&delay, &clock, 300, 4, 4), 0);
    cr_expect_eq(measure(&delay, &clock, 10, 7, 0), 0, "one tick too many is kept");
    delay.lead = 200 * (int64_t)RT_TICK_PARTS;
    cr_expect_eq(measure(&delay, &clock, 1, 7, 0), 0);
}

Test(input_delay, prediction_cap_makes_the_delay_grow_and_holds_in_an_outage) {
    start();
    counting_player = 1;
    set_delay(ann, DELAY(.max_prediction_ticks = 2));
    set_delay(bob, DELAY(.max_prediction_ticks = RTK_NO_PREDICTION));
    run_ticks(60);
    cr_expect_eq(info(ann)->input_delay_ticks + 2, info(bob)->input_delay_ticks);
    uint64_t waits = info(ann)->window_waits;
    run_smoothly(ann, 20);
    cr_expect_eq(info(ann)->window_waits, waits);
    ann->holding = bob->holding = true;
    run_ticks(20);
    cr_expect(predicted_ahead(ann) == 2 && predicted_ahead(bob) == 0);
    ann->holding = bob->holding = false;
    settle();
    cr_expect_eq(tally()->out_of_turn, 0);
}

static void choose_two_ticks(rtk_frame *frame) {
    cr_expect_eq(rtk_set_input_delay(frame, DELAY(.ticks = 2)), RTK_OK);
}

static void choose_too_many(rtk_frame *frame) {
    rtk_set_input_delay(frame, DELAY(.max_ticks = RTK_MAX_INPUT_DELAY_TICKS + 1));
}

Test(input_delay, input_delay_is_set_and_read_by_local_code_and_lasts_into_the_next_match) {
    host = launch(declare);
    in_frame(host, choose_two_ticks);
    cr_expect_eq(try_in_frame(host, choose_too_many), RTK_LIMIT);
    for (int match = 0; match < 2; match++) {
        rtk_machine_host(host->machine, NULL);
        run_ticks(10);
        cr_expect(seen.state == RTK_PLAYING && seen.input_delay_ticks == 2);
    }
    cr_expect_eq(rtk_machine_set_input_delay(host->machine, DELAY(.max_prediction_ticks = -2)),
                 RTK_LIMIT);
    cr_expect_eq(rtk_machine_set_input_delay(host->machine, &(rtk_input_delay_desc){0}),
                 RTK_MISUSE);
}

Test(input_delay, input_delay_holds_no_record_back_from_a_new_host) {
    migrates = true;
    start();
    set_delay(ann, DELAY(.ticks = 40));
    set_delay(bob, DELAY(.ticks = 40));
    run_ticks(120);
    uint32_t last_tick = info(host)->confirmed_tick;
    rtk_machine_leave(host->machine);
    run_ticks(4);
    cr_expect_eq(info(ann)->confirmed_tick, last_tick);
}

// ---- Pauses

#define PAUSE(...) (&(rtk_pause_desc){sizeof(rtk_pause_desc), __VA_ARGS__})
#define PAUSING(...) (&(rtk_pausing_desc){sizeof(rtk_pausing_desc), __VA_ARGS__})

static void expect_stopped(Node *node, rtk_pause_cause cause, uint32_t player) {
    const rtk_world *world = world_on(host, RTK_WORLD_SERVER);
    cr_expect(info(node)->pause.cause == cause && info(node)->pause.player.number == player);
    cr_expect_eq(info(node)->predicted_tick, rtk_world_tick(world));
    cr_expect_eq(rtk_world_hash(world_on(node, RTK_WORLD_PREDICTED)), rtk_world_hash(world));
}

static bool is_running(void) {
    uint32_t before = info(host)->confirmed_tick;
    run_ticks(2);
    return info(host)->confirmed_tick != before;
}

static void pause_as_host(void) {
    cr_assert_eq(rtk_machine_pause(host->machine, NULL), RTK_OK);
    settle();
}

Test(pause, pause_same_tick_rolls_predicted_ticks_back_and_lets_frames_go_on) {
    start();
    set_delay(bob, DELAY(.ticks = 20));
    run_ticks(80);
    cr_assert_gt(predicted_ahead(ann), 5);
    pause_as_host();
    expect_stopped(ann, RTK_PAUSED_BY_HOST, 0);
    expect_stopped(bob, RTK_PAUSED_BY_HOST, 0);
    uint64_t frame = seen.number;
    cr_expect(!is_running());
    cr_expect(seen.number > frame && seen.pause.cause == RTK_PAUSED_BY_HOST);
    cr_expect(seen.state == RTK_PLAYING && !seen.pause.may_resume && !seen.pause.may_pause);
}

Test(pause, pause_resume_has_no_timeout_jump_or_burst_and_loses_no_input_or_command) {
    start();
    counting_player = 1;
    settle();
    uint64_t late = info(host)->late_inputs;
    int32_t lead = predicted_ahead(ann);
    rtk_machine_send(ann->machine, RTK_DEFAULT(Count));
    pause_as_host();
    rtk_machine_send(ann->machine, RTK_DEFAULT(Count));
    rtk_machine_send_as_server(host->machine, RTK_DEFAULT(Count));
    run_ticks(35 * SECOND_TICKS);
    cr_expect_eq(tally()->commands, 0);
    rtk_machine_resume(host->machine);
    run_smoothly(ann, 60);
    cr_expect(tally()->commands == 3 && tally()->out_of_turn == 0 && tally()->leaves == 0);
    cr_expect(info(ann)->clock_jumps == 0 && info(ann)->reconnects == 0);
    cr_expect_eq(info(host)->late_inputs, late);
    cr_expect_leq(abs(predicted_ahead(ann) - lead), 1);
}

static void send_count(rtk_frame *frame) {
    samples += rtk_send(frame, RTK_DEFAULT(Count)) == RTK_OK;
}

Test(pause, pause_resume_refuses_commands_that_do_not_fit_and_ignores_keys_of_the_menu) {
    start();
    pause_as_host();
    rtk_machine_set_key(ann->machine, 'x', true);
    for (int i = 0; i < RTK_MAX_PENDING_COMMANDS; i++) {
        in_frame(ann, send_count);
    }
    rtk_machine_resume(host->machine);
    run_ticks(60);
    cr_expect(samples == RTK_MAX_PENDING_COMMANDS / 2 && tally()->commands == (int32_t)samples);
    cr_expect_eq(tally()->input_tick, 0);
}

static void press_pause(rtk_frame *frame) {
    cr_expect_eq(frame->pause.cause ? rtk_resume_match(frame) : rtk_pause_match(frame), RTK_OK);
}

static void press_pause_in_vain(rtk_frame *frame) {
    cr_expect(rtk_resume_match(frame) == RTK_REFUSED && rtk_pause_match(frame) == RTK_REFUSED);
}

Test(pause, pause_permission_lets_local_code_of_the_host_pause_any_game) {
    play_together(declare);
    cr_expect_eq(rtk_machine_pause(client->machine, NULL), RTK_REFUSED);
    expect_words(rtk_machine_error(client->machine), WORDS("pause-permission"));
    in_frame(client, press_pause_in_vain);
    in_frame(host, press_pause);
    settle();
    expect_stopped(client, RTK_PAUSED_BY_HOST, 1);
    in_frame(client, press_pause_in_vain);
    in_frame(host, press_pause);
    cr_expect(is_running());
}

Test(pause, pause_permission_is_enforced_by_the_server) {
    serve(declare, (rtk_hosting_desc){0});
    pausing = PAUSING(.timeout_us = 0);
    ann = add_player(declare);
    in_frame(ann, press_pause);
    cr_expect(info(ann)->pause.is_requested);
    settle();
    cr_expect(is_running() && !info(ann)->pause.is_requested);
}

Test(pause, pause_permission_lets_a_player_resume_from_behind_any_backlog_of_commands) {
    pausing = PAUSING(.timeout_us = 0);
    start();
    in_frame(ann, press_pause);
    settle();
    expect_stopped(bob, RTK_PAUSED_BY_PLAYER, 1);
    static Bulk bulk;
    memset(&bulk, 7, sizeof bulk);
    for (int i = 0; i < 50; i++) {
        cr_assert_eq(rtk_machine_send(bob->machine, RTK_COPY(Bulk, &bulk)), RTK_OK);
    }
    run_ticks(1);
    in_frame(bob, press_pause);
    run_ticks(4 * SECOND_TICKS);
    cr_expect(is_running() && tally()->commands == 50);
}

Test(pause, pause_permission_can_keep_a_pause_for_its_player_and_limit_its_length) {
    pausing = PAUSING(.timeout_us = 2000000, .only_pauser_resumes = true);
    start();
    in_frame(ann, press_pause);
    settle();
    in_frame(bob, press_pause_in_vain);
    cr_expect_eq(rtk_machine_resume(bob->machine), RTK_REFUSED);
    cr_expect(info(ann)->pause.may_resume && info(bob)->pause.timeout_us == 2000000);
    run_ticks(SECOND_TICKS);
    cr_expect(!is_running());
    run_ticks(SECOND_TICKS);
    cr_expect(is_running());
}

Test(pause, pause_permission_keeps_a_late_request_from_ending_a_later_pause) {
    start();
    rtk_machine_pause(host->machine, PAUSE(.players_may_resume = true));
    settle();
    cr_expect_eq(rtk_machine_resume(ann->machine), RTK_OK);
    rtk_machine_resume(host->machine);
    rtk_machine_pause(host->machine, PAUSE(.players_may_resume = true));
    settle();
    cr_expect(!is_running());
}

static void pause_until_a_join(rtk_tick *tick) {
    rtk_pause(tick, PAUSE(.until_join = true));
}

Test(pause, pause_same_tick_is_the_one_whose_match_code_asked) {
    start();
    uint32_t tick = info(ann)->predicted_tick + 10;
    hook_at(tick, pause_until_a_join);
    run_ticks(40);
    expect_stopped(ann, RTK_PAUSED_BY_MATCH, 0);
    cr_expect_eq(info(host)->confirmed_tick, tick);
    join(launch(declare), (rtk_join_desc){.spectator = true});
    cr_expect(!is_running());
    add_player(declare);
    cr_expect(is_running());
}

Test(pause, pause_roster_changes_only_after_the_pause) {
    start();
    pause_as_host();
    rtk_machine_leave(ann->machine);
    settle();
    Node *heir = launch(declare), *third = launch(declare);
    rtk_machine_join(heir->machine, NULL);
    settle();
    rtk_machine_join(third->machine, NULL);
    settle();
    cr_expect(info(heir)->state == RTK_LOADING && info(heir)->pause.cause);
    cr_expect_null(rtk_machine_world(heir->machine, RTK_WORLD_CONFIRMED), "it has ann's player");
    cr_expect_eq(info(third)->state, RTK_LOADING);
    cr_expect(info(heir)->pause.delays_join && info(third)->pause.delays_join &&
              !info(bob)->pause.delays_join);
    expect_stopped(third, RTK_PAUSED_BY_HOST, 0);
    rtk_machine_fetch_world(bob->machine);
    settle();
    cr_expect(info(bob)->worlds_received == 2 && tally()->joins == 2 && tally()->leaves == 0);
    rtk_machine_resume(host->machine);
    settle();
    cr_expect(tally()->joins == 4 && tally()->leaves == 1);
    cr_expect(info(heir)->state == RTK_PLAYING && info(third)->state == RTK_PLAYING);
}

Test(pause, pause_roster_keeps_a_player_who_is_back_before_it_ends) {
    start();
    pause_as_host();
    rtk_machine_send(ann->machine, RTK_DEFAULT(Count));
    ann->frozen = true;
    run_ticks(3 * SECOND_TICKS);
    ann->frozen = false;
    run_ticks(SECOND_TICKS);
    cr_expect(info(ann)->reconnects == 1 && info(ann)->state == RTK_PLAYING);
    expect_stopped(ann, RTK_PAUSED_BY_HOST, 0);
    rtk_machine_resume(host->machine);
    run_smoothly(ann, 40);
    cr_expect(tally()->leaves == 0 && tally()->commands == 1);
}

Test(pause, pause_roster_ends_the_pause_of_a_player_who_is_dropped) {
    pausing = PAUSING(.only_pauser_resumes = true);
    start();
    in_frame(ann, press_pause);
    settle();
    ann->frozen = true;
    run_ticks(SECOND_TICKS + 10);
    cr_expect(is_running() && tally()->leaves == 1);
    ann->frozen = false;
    run_ticks(SECOND_TICKS);
    cr_expect(!info(ann)->pause.cause && predicted_ahead(ann) > 0);
}

static void lose_host(void) {
    rtk_machine_leave(host->machine);
    run_ticks(2 * SECOND_TICKS);
    host = info(ann)->hosting ? ann : bob;
    cr_assert(info(host)->hosting);
}

Test(pause, pause_roster_keeps_a_pause_of_a_player_under_a_new_host) {
    migrates = true;
    pausing = PAUSING(.timeout_us = 0);
    start();
    in_frame(bob, press_pause);
    settle();
    lose_host();
    expect_stopped(ann, RTK_PAUSED_BY_PLAYER, 2);
    expect_stopped(bob, RTK_PAUSED_BY_PLAYER, 2);
    in_frame(bob, press_pause);
    settle();
    cr_expect(is_running() && tally()->leaves == 0);
}

Test(pause, pause_roster_ends_the_pause_of_a_host_that_is_lost) {
    migrates = true;
    start();
    pause_as_host();
    lose_host();
    cr_expect(is_running() && !info(ann)->pause.cause && !info(bob)->pause.cause);
}

static void pause_for_a_second(rtk_host *adapter_host) {
    rtk_host_pause(adapter_host, 1000000);
}

Test(pause, pause_same_tick_holds_for_an_adapter_whose_advance_asks) {
    const rtk_game *game = TOY_GAME(.tick_rate = TICK_RATE, .flags = RTK_PLAYERS_MAY_PAUSE);
    host = add_node(game);
    rtk_machine_host(host->machine,
                     &(rtk_hosting_desc){sizeof(rtk_hosting_desc), .dedicated = true});
    join(ann = add_node(game), (rtk_join_desc){0});
    cr_expect(info(ann)->pause.may_pause);
    quirks.in_advance = pause_for_a_second;
    run_ticks(10);
    quirks.in_advance = NULL;
    expect_stopped(ann, RTK_PAUSED_BY_MATCH, 0);
    run_ticks(SECOND_TICKS);
    cr_expect(is_running());
}

Test(pause, a_malformed_announcement_changes_nothing) {
    const struct {
        uint8_t bytes[12];
        size_t size;
        bool valid;
    } cases[] = {
        {{5, RTK_PAUSED_BY_PLAYER, 1, 2, 3, 9}, 6, true},
        {{5, RTK_NOT_PAUSED}, 2, true},
        {{4, RTK_NOT_PAUSED}, 2, false},
        {{128, 128, 128, 128, 128, 8, RTK_NOT_PAUSED}, 7, false},
        {{5, RTK_NOT_PAUSED, 0}, 3, false},
        {{5, RTK_PAUSED_FOR_PLAYERS + 1, 1, 2, 3, 9}, 6, false},
        {{5, RTK_PAUSED_BY_PLAYER, 1, 0, 3, 9}, 6, false},
        {{5, RTK_PAUSED_BY_PLAYER, 1, 3, 3, 9}, 6, false},
        {{5, RTK_PAUSED_BY_PLAYER, 1, 2, 8, 9}, 6, false},
        {{5, RTK_PAUSED_BY_PLAYER, 1, 2, 3}, 5, false},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        rt_pause pause = {.idle_ticks = 5, .serial = 77};
        cr_expect_eq(rt_read_pause(rt_reading(cases[i].bytes, cases[i].size), 2, &pause),
                     cases[i].valid, "case %zu", i);
        cr_expect_eq(pause.serial != 77, cases[i].valid, "case %zu", i);
    }
}
