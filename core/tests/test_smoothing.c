// How views see the jump that a correction makes.
#include "rig/network.h"

#include <math.h>

TestSuite(smoothing, .fini = close_rig);

typedef struct {
    rtk_vec2 position;
    float angle;
    rtk_quat turn;
    float unmarked;
} Body;
RTK_COMPONENT(Body, RTK_FIELD(position, .flags = RTK_POSITION),
              RTK_FIELD(angle, .flags = RTK_ROTATION), RTK_FIELD(turn, .flags = RTK_ROTATION),
              RTK_FIELD(unmarked));

static const float DEFAULT_SMOOTHING_S = 0.1f;

static rtk_entity subject;
static Body seen, queried, by_handle;

RTK_QUERY(bodies, RTK_READ(Body));

static void watch(rtk_frame *frame) {
    seen = *rtk_read(frame, Body);
    by_handle = *rtk_get(frame, frame->entity, Body);
    for (rtk_rows rows = rtk_each(frame, &bodies); rtk_next(&rows);) {
        queried = *rtk_read(&rows, Body);
    }
}

static void spawn_subject(rtk_tick *tick) {
    subject = rtk_spawn(tick, RTK_VALUE(Body, .angle = 3, .turn = {0, 0, 0, 1}));
}

static void declare(rtk_game *game) {
    declare_blank_game(game);
    RTK_ON(game, rtk_started, spawn_subject);
    RTK_VIEW(game, watch, RTK_READ(Body), RTK_USES(bodies));
}

static void shove(rtk_tick *tick) {
    rtk_add(tick, subject, RTK_VALUE(Body, {100, 0}, -3, rtk_quat_around(rtk_v3(0, 0, 1), 1), 100));
}

static void snap(rtk_tick *tick) {
    rtk_snap(tick, subject);
}

static void run_until_shoved(void) {
    for (int i = 0; i < 200 && by_handle.position.x != 100; i++) {
        run_step();
    }
    cr_assert_eq(by_handle.position.x, 100);
}

static void correct_with(tick_fn *function) {
    play_together(declare);
    run_on_server_only(function);
    run_until_shoved();
}

static float offset(void) {
    return 100 - seen.position.x;
}

Test(smoothing, correction_smoothing_keeps_the_jump_of_marked_fields_as_an_offset) {
    correct_with(shove);
    cr_expect(offset() > 90 && offset() <= 100, "%g", offset());
    cr_expect_float_eq(rtk_angle_between(seen.angle, 3), 0, 0.03);
    cr_expect_float_eq(seen.turn.z, 0, 0.05);
    cr_expect_eq(seen.unmarked, 100);
    cr_expect_eq(queried.position.x, seen.position.x);
    cr_expect_eq(get(world_on(client, RTK_WORLD_PRESENTED), subject, Body)->position.x, 100);

    for (int i = 0; i < 400; i++) {
        run_step();
        cr_assert_lt(rtk_cos(seen.angle), -0.98f, "the long way round");
    }
    cr_expect_float_eq(offset(), 0, 1e-3);
    cr_expect_float_eq(rtk_angle_between(seen.angle, -3), 0, 1e-3);
    cr_expect_float_eq(seen.turn.z, by_handle.turn.z, 1e-3);
}

Test(smoothing, correction_smoothing_decays_with_frame_time) {
    correct_with(shove);
    client->framed = false;
    const int frame_steps[] = {1, 7, 0, 2, 20};
    for (size_t i = 0; i < COUNT(frame_steps); i++) {
        float before = offset();
        for (int j = 0; j < frame_steps[i]; j++) {
            run_step();
        }
        run_frame(client);
        double length_s = frame_steps[i] * STEP_US / 1e6;
        cr_expect_float_eq(offset() / before, exp(-length_s / DEFAULT_SMOOTHING_S), 1e-3);
    }
}

Test(smoothing, correction_smoothing_is_cleared_by_a_snap) {
    correct_with(shove);
    predict(snap);
    cr_expect(offset() == 0 && seen.angle == -3, "%g", offset());
}

Test(smoothing, correction_smoothing_is_cleared_by_a_snap_that_no_frame_saw) {
    correct_with(shove);
    client->framed = false;
    predict(snap);
    run_ticks(3);
    run_frame(client);
    cr_expect_eq(offset(), 0, "%g", offset());
}

static void shove_sideways(rtk_tick *tick) {
    Body body = *rtk_get(tick, subject, Body);
    body.position.y = 10;
    rtk_add(tick, subject, RTK_COPY(Body, &body));
}

Test(smoothing, correction_smoothing_adds_a_second_jump_to_what_is_left_of_the_first) {
    play_together(declare);
    run_on_server_only(shove);
    run_ticks(2);
    run_on_server_only(shove_sideways);
    for (int i = 0; i < 200 && by_handle.position.y != 10; i++) {
        run_step();
    }
    cr_expect(offset() > 50 && offset() < 80 && seen.position.y < 1, "%g", offset());
}

static void shove_and_snap(rtk_tick *tick) {
    shove(tick);
    snap(tick);
}

Test(smoothing, correction_smoothing_leaves_out_a_correction_that_snaps) {
    correct_with(shove_and_snap);
    cr_expect_eq(offset(), 0, "%g", offset());
}

Test(smoothing, correction_smoothing_leaves_out_a_move_that_was_predicted) {
    play_together(declare);
    predict(shove);
    run_ticks(1);
    for (int i = 0; i < 100; i++) {
        run_step();
        cr_assert_eq(offset(), 0, "%g", offset());
    }
}

RTK_TAG(Flickering);
static uint32_t away_parity;

// The body is away at every other tick, so a correction may change only the earlier of the two
// ticks that a view blends.
static void flicker(rtk_tick *tick) {
    rtk_write(tick, Body)->position.x = tick->number % 2 == away_parity ? 100 : 0;
}

static void declare_flickering(rtk_game *game) {
    declare(game);
    RTK_SYSTEM(game, flicker, RTK_WRITE(Body), RTK_WITH(Flickering));
}

static void start_flickering(rtk_tick *tick) {
    rtk_add(tick, subject, RTK_DEFAULT(Flickering));
}

static void hash_each_tick(Node *node, const rtk_note *note) {
    (void)node;
    if (note->kind == RTK_NOTE_TICK_END) {
        rtk_world_hash(note->world);
    }
}

static float sum_of_seen_positions(bool is_hashed) {
    play_together(declare_flickering);
    client->watch = is_hashed ? hash_each_tick : NULL;
    run_on_server_only(start_flickering);
    float sum = 0;
    for (int i = 0; i < 80; i++) {
        run_step();
        sum += seen.position.x;
    }
    reset_network();
    return sum;
}

Test(smoothing, correction_smoothing_is_the_same_whether_or_not_worlds_are_hashed) {
    for (away_parity = 0; away_parity < 2; away_parity++) {
        float sum = sum_of_seen_positions(false);
        cr_expect_gt(sum, 100);
        cr_expect_eq(sum_of_seen_positions(true), sum);
    }
}
