// The frame's length, tasks that wait for frames, and input built from devices.
#include "rig/network.h"

TestSuite(frames, .fini = close_rig);

static void say_length(rtk_frame *frame) {
    say("%d:%g", (int)frame->number, frame->dt);
}

static void declare_length(rtk_game *game) {
    declare_blank_game(game);
    RTK_LOCAL_ON(game, rtk_launched, say_length);
    RTK_VIEW(game, say_length);
}

static void frame_after(Node *node, int64_t wait_us) {
    now_us += (uint64_t)wait_us;
    rtk_machine_update(node->machine, now_us);
    run_frame(node);
}

Test(frames, frame_dt_is_the_true_length_and_never_negative) {
    Node *node = launch(declare_length);
    frame_after(node, 0);
    frame_after(node, 4000);
    frame_after(node, 90000000);
    frame_after(node, -1000);
    expect_said("0:0 1:0 2:0.004 3:90 4:0");
}

Test(frames, frame_dt_runs_while_connecting_and_across_the_clocks_wrap) {
    now_us = UINT64_MAX - 100000;
    Node *node = launch(declare_length);
    run_frame(node);
    take_said();
    rtk_machine_join(node->machine, &(rtk_join_desc){sizeof(rtk_join_desc), .server = {{9}}});
    frame_after(node, 250000);
    cr_expect_eq(info(node)->state, RTK_CONNECTING);
    expect_said("2:0.25");
}

static float effect_s;

static void fade(rtk_frame *frame) {
    effect_s -= frame->dt;
}

static void declare_fade(rtk_game *game) {
    declare_blank_game(game);
    RTK_VIEW(game, fade);
}

Test(frames, frame_dt_makes_an_effect_last_as_long_at_any_frame_rate) {
    Node *node = play_alone(declare_fade);
    const int64_t lengths_us[] = {1000000 / 30, 1000000 / 144};
    for (size_t i = 0; i < COUNT(lengths_us); i++) {
        uint64_t start_us = now_us;
        effect_s = 0.5f;
        for (int frames = 0; frames < 1000 && effect_s > 0; frames++) {
            frame_after(node, lengths_us[i]);
        }
        cr_expect_geq(now_us - start_us, 500000);
        cr_expect_leq(now_us - start_us, 500000 + (uint64_t)lengths_us[i]);
    }
}

static uint32_t count_down(rtk_frame *frame, void *state) {
    uint32_t *left = state;
    say("task%u@%d", *left, (int)frame->number);
    rtk_write(frame, Settings)->volume++;
    return --*left;
}

static uint32_t start_another(rtk_frame *frame, void *state) {
    (void)state;
    uint32_t once = 1;
    rtk_start_task(frame, 1, count_down, &once, sizeof once);
    return 0;
}

static void start_tasks(rtk_frame *frame) {
    uint32_t left = 3;
    cr_expect_eq(rtk_start_task(frame, 3, count_down, &left, sizeof left), RTK_OK);
    cr_expect_eq(rtk_start_task(frame, 8, start_another, NULL, 0), RTK_OK);
    cr_expect_eq(rtk_start_task(frame, 1000, count_down, &left, sizeof left), RTK_OK);
}

Test(frames, local_tasks_wait_a_number_of_frames_and_go_on_with_their_state) {
    Node *node = launch(declare_blank_game);
    in_frame(node, start_tasks);
    for (int i = 0; i < 20; i++) {
        frame_after(node, i % 2 ? 1000 : 900000);
    }
    expect_said("task3@4 task2@6 task1@7 task1@10");
    cr_expect_eq(get(world_on(node, RTK_WORLD_LOCAL), NO_ENTITY, Settings)->volume, 9);
}

static uint32_t say_and_restart(rtk_frame *frame, void *state) {
    char *name = state;
    say("%c@%d", *name, (int)frame->number);
    if (*name == 'a') {
        rtk_start_task(frame, 0, say_and_restart, "c", 1);
    }
    return *name == 'b' ? 1 : 0;
}

static void start_two_at_once(rtk_frame *frame) {
    rtk_start_task(frame, 0, say_and_restart, "a", 1);
    rtk_start_task(frame, 0, say_and_restart, "b", 1);
}

Test(frames, local_tasks_run_in_the_order_they_started_and_one_that_a_task_starts_waits) {
    Node *node = launch(declare_blank_game);
    in_frame(node, start_two_at_once);
    for (int i = 0; i < 3; i++) {
        run_frame(node);
    }
    expect_said("a@2 b@2 b@3 c@3 b@4");
}

static void start_incomplete_tasks(rtk_frame *frame) {
    cr_expect_eq(rtk_start_task(frame, 1, NULL, "a", 1), RTK_MISUSE);
    cr_expect_eq(rtk_start_task(frame, 1, say_and_restart, NULL, 1), RTK_MISUSE);
}

Test(frames, local_tasks_need_a_function_and_the_state_that_they_claim) {
    Node *node = launch(declare_blank_game);
    cr_expect_eq(try_in_frame(node, start_incomplete_tasks), RTK_MISUSE);
    expect_words(rtk_machine_error(node->machine), WORDS("a task needs a function and its state"));
    expect_frame_says(node, "");
}

static void (*meddle)(rtk_sample *sample);
static int taps;

static void sample_keys(rtk_sample *sample) {
    Controls *controls = rtk_write(sample, Controls);
    cr_expect_eq(controls->move, 0);
    if (sample->devices->down['d']) {
        controls->move = (int8_t)rtk_read(sample, Settings)->volume;
    }
    taps += sample->devices->pressed[' '];
    if (meddle) {
        meddle(sample);
    }
}

static void follow_input(rtk_tick *tick) {
    rtk_write(tick, Score)->points = rtk_input(tick, (rtk_player){2}, Controls)->move * 10 +
                                     rtk_input(tick, (rtk_player){1}, Controls)->move;
}

static void declare_sampler(rtk_game *game) {
    declare_blank_game(game);
    rtk_set_sampler(game, sample_keys);
    RTK_SYSTEM(game, follow_input, RTK_WRITE(Score));
}

static void set_volume(rtk_frame *frame) {
    rtk_write(frame, Settings)->volume = 3;
}

static int32_t settled_score(void) {
    settle();
    return get(world_on(host, RTK_WORLD_SERVER), NO_ENTITY, Score)->points;
}

Test(frames, input_sample_is_built_from_devices_and_local_singletons) {
    play_together(declare_sampler);
    rtk_machine_set_key(client->machine, 'd', true);
    cr_expect_eq(settled_score(), 50);
    in_frame(client, set_volume);
    cr_expect_eq(settled_score(), 30);
    rtk_machine_set_input(client->machine, &(Controls){.move = -1});
    cr_expect_eq(settled_score(), -10);
    rtk_machine_set_input(client->machine, NULL);
    rtk_machine_set_key(client->machine, 'd', false);
    cr_expect_eq(settled_score(), 0);
}

static void say_devices(rtk_frame *frame) {
    const rtk_devices *devices = frame->devices;
    say("%d%d:%s:%g:%g", devices->down[' '], devices->pressed[' '], devices->typed,
        devices->pointer.y, devices->axes[1]);
}

Test(frames, a_tap_reaches_one_frame_and_one_sample) {
    Node *node = play_alone(declare_sampler);
    rtk_machine_set_key(node->machine, ' ', true);
    rtk_machine_set_key(node->machine, ' ', false);
    rtk_machine_type_text(node->machine, "h");
    rtk_machine_type_text(node->machine, "i");
    rtk_machine_set_pointer(node->machine, rtk_v2(1, 2));
    rtk_machine_set_axis(node->machine, 1, 0.5f);
    in_frame(node, say_devices);
    in_frame(node, say_devices);
    expect_said("01:hi:2:0.5 00::2:0.5");
    settle();
    cr_expect_eq(taps, 1);
}

static void reach_beyond_the_input(rtk_sample *sample) {
    say("%d%d%d", !rtk_write(sample, Settings), !rtk_write(sample, Score),
        !rtk_read(sample, Score));
    meddle = NULL;
}

Test(frames, input_sample_changes_nothing_else) {
    play_alone(declare_sampler);
    meddle = reach_beyond_the_input;
    settle();
    expect_said("111");
}
