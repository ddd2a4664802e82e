// Exactly what a correction adds to a view's offset, and what ends that offset.
#include "rig/local_side.h"

TestSuite(corrections, .fini = close_rig);

enum {
    HALF_LIFE_US = 69315 // with the default smoothing
};

typedef struct {
    float unmarked;
    rtk_quat turn;
    rtk_vec2 position;
    float angle, height;
} Body;
RTK_COMPONENT(Body, RTK_FIELD(unmarked), RTK_FIELD(turn, .flags = RTK_ROTATION),
              RTK_FIELD(position, .flags = RTK_POSITION, .teleport = 50),
              RTK_FIELD(angle, .flags = RTK_ROTATION),
              RTK_FIELD(height, .flags = RTK_POSITION | RTK_NO_BLEND));

typedef struct {
    float level;
} Tide;
RTK_SINGLETON(Tide, RTK_FIELD(level, .flags = RTK_POSITION));

// The next tick gives these to the subject and to the singleton.
static Body body;
static Tide tide;
static rtk_entity subject, neighbour;

static void follow_test(rtk_tick *tick) {
    Body *own = rtk_edit(tick, subject, Body);
    if (own) {
        *own = body;
    }
    *rtk_write(tick, Tide) = tide;
}

static void spawn_subject(rtk_tick *tick) {
    subject = rtk_spawn(tick, RTK_COPY(Body, &body));
}

static void spawn_both(rtk_tick *tick) {
    spawn_subject(tick);
    neighbour = rtk_spawn(tick, RTK_COPY(Body, &body));
}

static void declare(rtk_game *game) {
    declare_blank_game(game);
    RTK_ON(game, rtk_started, spawn_both);
    RTK_SYSTEM(game, follow_test, RTK_WRITE(Body, RTK_BY_HANDLE), RTK_WRITE(Tide));
}

static void frame_after(uint64_t wait_us) {
    side.now_us += wait_us;
    side_frame(NULL);
}

// Presents tick 1, in which nothing moved. Returns the world before it.
static const rtk_world *start(void) {
    body = (Body){.turn = {0, 0, 0, 1}};
    tide.level = 0;
    const rtk_world *first = start_side(declare);
    predict_tick(NULL);
    frame_after(0);
    return first;
}

// Runs the presented tick again, and then a frame that takes no time.
static void correct(tick_fn *function) {
    roll_back_to(side.next.previous);
    predict_tick(function);
    frame_after(0);
}

static const rtk_world *move_to(float x) {
    body.position.x = x;
    return predict_tick(NULL);
}

static void correct_to(float x) {
    body.position.x = x;
    correct(NULL);
}

#define expect_near(value, expected)                                                               \
    cr_expect_float_eq(value, expected, 1e-3, "%g, and not %g", value, (double)(expected))
#define expect_x(expected) expect_near(as_viewed(subject, Body)->position.x, expected)

static void expect_turn(rtk_quat expected) {
    rtk_quat turn = as_viewed(subject, Body)->turn;
    expect_near(turn.x, expected.x);
    expect_near(turn.y, expected.y);
    expect_near(turn.z, expected.z);
    expect_near(turn.w, expected.w);
}

Test(corrections, correction_smoothing_hides_each_jump_of_each_marked_field_and_then_lets_go) {
    start();
    const rtk_vec3 up = {0, 0, 1};
    body = (Body){2, rtk_quat_around(up, 1), {4, 6}, 3, 8};
    tide.level = 10;
    correct(NULL);
    const Body *seen = as_viewed(subject, Body);
    cr_expect(seen->unmarked == 2 && seen->position.x == 0 && seen->position.y == 0);
    cr_expect(seen->height == 0 && as_viewed(NO_ENTITY, Tide)->level == 0);
    expect_near(seen->angle, 0);
    expect_turn(rtk_quat_around(up, 0));
    cr_expect_eq(as_viewed(neighbour, Body)->position.x, 0);

    for (int jumps = 1; jumps <= 2; jumps++) {
        frame_after(jumps == 1 ? HALF_LIFE_US : 0);
        seen = as_viewed(subject, Body);
        expect_near(seen->position.x, 2);
        expect_near(seen->position.y, 3);
        expect_near(rtk_angle_between(seen->angle, 1.5f), 0);
        expect_near(seen->height, 4);
        expect_near(as_viewed(NO_ENTITY, Tide)->level, 5);
        expect_turn(rtk_quat_around(up, 0.5f));
        body = (Body){2, rtk_quat_around(rtk_v3(1, 0, 0), 1), {9, 9}, -3, 9};
        tide.level = 9;
        correct(NULL);
    }
}

Test(corrections, correction_smoothing_measures_the_jump_at_the_moment_that_was_shown) {
    const rtk_world *first = start();
    side.next.blend = 0.5f;
    move_to(4);
    frame_after(0);
    expect_x(2);

    // The shown moment moves from 2 to 15, and the next tick's is at 25.
    roll_back_to(first);
    move_to(10);
    move_to(20);
    move_to(30);
    frame_after(0);
    expect_x(12);
    frame_after(0);
    expect_x(12);
    correct_to(40);
    expect_x(12);
}

Test(corrections, correction_smoothing_covers_a_whole_world_and_no_verified_value) {
    const rtk_world *first = start();
    side.follows_ticks = false;
    rtk_match_restore(side.match, first);
    receive_world(move_to(8));
    frame_after(0);
    expect_x(0);
    frame_after(HALF_LIFE_US);
    expect_x(4);
    cr_expect_eq(as_verified(subject, Body)->position.x, 8);
}

Test(corrections, correction_smoothing_ends_once_a_two_thousandth_of_the_latest_jump_is_left) {
    start();
    correct_to(16);
    frame_after(HALF_LIFE_US);
    correct_to(40);
    frame_after(10 * (uint64_t)HALF_LIFE_US);
    expect_x(40 - 32.0 / 1024);
    body.unmarked = 1; // which is no jump
    correct(NULL);
    frame_after(HALF_LIFE_US);
    cr_expect_eq(as_viewed(subject, Body), get(side.next.presented, subject, Body));
}

Test(corrections, a_frame_at_the_later_tick_shows_its_exact_values_beside_an_offset) {
    start();
    body.unmarked = 1e9f;
    correct_to(8);
    body.unmarked = 1; // which blending all the way from there would round to 0
    predict_tick(NULL);
    frame_after(0);
    expect_x(0);
    cr_expect_eq(as_viewed(subject, Body)->unmarked, 1);
}

static void snap(rtk_tick *tick) {
    rtk_snap(tick, subject);
}

static void remove_body(rtk_tick *tick) {
    rtk_remove(tick, subject, Body);
}

static void add_body(rtk_tick *tick) {
    rtk_add(tick, subject, RTK_COPY(Body, &body));
}

static void destroy_subject(rtk_tick *tick) {
    rtk_destroy(tick, subject);
}

static void teleport_in_a_correction(void) {
    correct_to(80);
}

static void teleport_in_the_next_tick(void) {
    move_to(80);
}

static void teleport_in_a_correction_that_no_frame_presents(void) {
    roll_back_to(side.next.previous);
    move_to(80);
    move_to(80);
}

static void snap_between_frames(void) {
    predict_tick(snap);
    predict_tick(NULL);
}

static void lose_the_component_for_a_frame(void) {
    predict_tick(remove_body);
    side.next.previous = NULL;
    frame_after(0);
    predict_tick(add_body);
    predict_tick(NULL);
}

static void give_way_to_another_entity(void) {
    uint32_t slot = subject.slot;
    predict_tick(destroy_subject);
    predict_tick(spawn_subject);
    predict_tick(NULL);
    cr_assert_eq(subject.slot, slot);
}

static void enter_another_match(void) {
    const rtk_world *same = side.next.presented;
    end_match();
    rt_local_tear_down(side.local);
    receive_world(same);
}

Test(corrections, correction_smoothing_ends_when_the_entity_jumps_or_goes) {
    void (*const endings[])(void) = {
        teleport_in_a_correction,
        teleport_in_the_next_tick,
        teleport_in_a_correction_that_no_frame_presents,
        snap_between_frames,
        lose_the_component_for_a_frame,
        give_way_to_another_entity,
        enter_another_match,
    };
    for (size_t i = 0; i < COUNT(endings); i++) {
        start();
        correct_to(8);
        expect_x(0);
        endings[i]();
        frame_after(0);
        cr_expect_eq(as_viewed(subject, Body), get(side.next.presented, subject, Body),
                     "ending %zu left an offset", i);
        close_rig();
    }
}

Test(corrections, correction_smoothing_outlasts_an_earlier_snap_and_a_snap_of_something_else) {
    start();
    cr_assert_eq(subject.slot, 0, "a singleton's row has this number too");
    tide.level = 8;
    correct(NULL);
    predict_tick(snap);
    predict_tick(NULL);
    frame_after(0);
    cr_expect_eq(as_viewed(NO_ENTITY, Tide)->level, 0);
    correct_to(8);
    expect_x(0);
}

Test(corrections, a_correction_that_no_frame_saw_is_released_with_its_match) {
    const rtk_world *first = start();
    move_to(1);
    frame_after(0);
    roll_back_to(first);
    move_to(2);
    move_to(3);
    destroy_local(NULL);
    close_rig();
    cr_expect_eq(heap.bytes, 0);
}
