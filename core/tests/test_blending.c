// What views see between two ticks, predicted or confirmed.
#include "rig/kinds.h"
#include "rig/network.h"

#include <math.h>

TestSuite(blending, .fini = close_rig);

// Every number follows `step`, which rises by one a tick, so a view can tell what it was given.
typedef struct {
    int32_t step;
    float x, stepped, angle;
    rtk_vec2 position;
    rtk_vec3 v3;
    rtk_vec4 v4;
    rtk_quat turn;
    Inner inners[2];
    double precise;
} Pose;
RTK_COMPONENT(Pose, RTK_FIELD(step), RTK_FIELD(x), RTK_FIELD(stepped, .flags = RTK_NO_BLEND),
              RTK_FIELD(angle, .flags = RTK_ROTATION),
              RTK_FIELD(position, .flags = RTK_POSITION, .teleport = 50), RTK_FIELD(v3),
              RTK_FIELD(v4), RTK_FIELD(turn), RTK_ARRAY_FIELD(inners, .type = RTK_TYPE(Inner)),
              RTK_FIELD(precise));

typedef struct {
    float from, to, t;
} Custom;
RTK_COMPONENT(Custom, RTK_FIELD(from), RTK_FIELD(to), RTK_FIELD(t));

typedef struct {
    float x;
} Clock;
RTK_SINGLETON(Clock, RTK_FIELD(x));

static const rtk_vec3 UP = {0, 0, 1};
static const float TURN_PER_TICK = 0.25f;

static Pose pose_at(int32_t step) {
    float x = (float)step;
    float angle = rtk_angle_between(0, x * TURN_PER_TICK);
    // A whole turn more gives the same rotation with the opposite sign.
    rtk_quat turn = rtk_quat_around(UP, angle + (float)(step % 2) * 2 * RTK_PI);
    return (Pose){step, x, x, angle, {x, -x}, {0, 0, x}, {0, 0, 0, x}, turn, {[1] = {0, x}}, x};
}

static void advance(rtk_tick *tick) {
    for (uint32_t i = 0; i < tick->count; i++) {
        Pose *pose = &rtk_write(tick, Pose)[i];
        *pose = pose_at(pose->step + 1);
        rtk_write(tick, Custom)[i].to = rtk_write(tick, Clock)->x = pose->x;
    }
}

static unsigned blends;

static void blend_custom(void *out, const void *from, const void *to, float t) {
    Custom *custom = out;
    cr_assert_eq(custom->to, ((const Custom *)to)->to);
    custom->from = ((const Custom *)from)->to;
    custom->t = t;
    blends++;
}

static rtk_entity subject;

static struct {
    Pose pose, queried, by_handle;
    Custom custom;
    Clock clock;
} seen;

RTK_QUERY(poses, RTK_READ(Pose));
RTK_QUERY(verified_poses, RTK_READ(Pose, RTK_VERIFIED));

static void watch_with(rtk_frame *frame, const rtk_query *query) {
    seen.pose = *rtk_read(frame, Pose);
    seen.custom = *rtk_read(frame, Custom);
    seen.clock = *rtk_read(frame, Clock);
    for (rtk_rows rows = rtk_each(frame, query); rtk_next(&rows);) {
        seen.queried = *rtk_read(&rows, Pose);
    }
    const Pose *latest = rtk_get(frame, frame->entity, Pose);
    seen.by_handle = latest ? *latest : (Pose){0};
}

static void watch(rtk_frame *frame) {
    watch_with(frame, &poses);
}

static void watch_verified(rtk_frame *frame) {
    watch_with(frame, &verified_poses);
}

static void declare_motion(rtk_game *game) {
    declare_blank_game(game);
    rtk_set_blend(game, RTK_TYPE(Custom), blend_custom);
    RTK_SYSTEM(game, advance, RTK_WRITE(Pose), RTK_WRITE(Custom), RTK_WRITE(Clock),
               RTK_BEFORE(run_hooks));
}

static void declare(rtk_game *game) {
    declare_motion(game);
    RTK_VIEW(game, watch, RTK_READ(Pose), RTK_READ(Custom), RTK_READ(Clock), RTK_USES(poses));
}

static void declare_verified(rtk_game *game) {
    declare_motion(game);
    RTK_VIEW(game, watch_verified, RTK_READ(Pose, RTK_VERIFIED), RTK_READ(Custom, RTK_VERIFIED),
             RTK_READ(Clock, RTK_VERIFIED), RTK_USES(verified_poses));
}

static void spawn_at(rtk_tick *tick, int32_t step) {
    Pose pose = pose_at(step);
    subject = rtk_spawn(tick, RTK_COPY(Pose, &pose), RTK_VALUE(Custom, .to = pose.x));
}

static void spawn_subject(rtk_tick *tick) {
    spawn_at(tick, 10);
}

static void start(declare_fn *declaration) {
    play_together(declaration);
    predict(spawn_subject);
    run_ticks(2 * TICK_RATE);
}

static void expect_blended_alike(void) {
    const Pose *pose = &seen.pose;
    float x = pose->x;
    cr_assert(x >= (float)pose->step - 1 && x <= (float)pose->step, "%g at %d", x, pose->step);
    cr_assert_eq(pose->stepped, (float)pose->step);
    const float linear[] = {pose->position.x, -pose->position.y,    pose->v3.z,
                            pose->v4.w,       pose->inners[1].real, seen.clock.x,
                            seen.queried.x,   (float)pose->precise};
    for (size_t i = 0; i < COUNT(linear); i++) {
        cr_assert_float_eq(linear[i], x, 1e-3, "value %zu: %g for %g", i, linear[i], x);
    }
    rtk_vec3 facing = rtk_quat_rotate(pose->turn, rtk_v3(1, 0, 0));
    cr_assert_float_eq(rtk_angle_between(pose->angle, x * TURN_PER_TICK), 0, 1e-3);
    cr_assert_float_eq(rtk_angle_between(pose->angle, rtk_atan2(facing.y, facing.x)), 0, 1e-2);
    if (x < (float)pose->step) {
        cr_assert(seen.custom.from == (float)pose->step - 1 && seen.custom.to == (float)pose->step);
        cr_assert_float_eq(seen.custom.from + seen.custom.t, x, 1e-3);
    }
}

// Over enough ticks for the angle to wrap.
static void expect_steady_motion(void) {
    for (int i = 0; i < 160; i++) {
        float before = seen.pose.x;
        run_step();
        expect_blended_alike();
        cr_assert_float_eq(seen.pose.x - before, 0.25, 0.1, "moved %g", seen.pose.x - before);
    }
}

Test(blending, view_blend_is_linear_for_floats_short_for_rotations_and_custom_if_given) {
    start(declare);
    expect_steady_motion();
    cr_expect_eq(seen.pose.step, get(world_on(client, RTK_WORLD_PREDICTED), subject, Pose)->step);
}

Test(blending, view_world_get_gives_the_latest_tick_unblended) {
    start(declare);
    int between = 0;
    for (int i = 0; i < 8; i++) {
        run_step();
        cr_expect_eq(seen.by_handle.x,
                     get(world_on(client, RTK_WORLD_PREDICTED), subject, Pose)->x);
        between += seen.pose.x != seen.by_handle.x;
    }
    cr_expect_geq(between, 6);
}

// Counts the frames that show a value from between where the subject was and where it jumps to.
static int frames_in_flight(tick_fn *jump, int32_t distance) {
    float start_x = seen.by_handle.x;
    int frames = 0;
    hook_at(info(client)->predicted_tick + 1, jump);
    for (int i = 0; i < 100; i++) {
        run_step();
        float moved = seen.pose.position.x - start_x;
        frames += moved > 0.01f && moved < (float)distance - 0.01f;
        cr_assert_float_eq(seen.queried.position.x, seen.pose.position.x, 1e-3);
        cr_assert_float_eq(seen.pose.x, seen.pose.position.x, 1e-3);
    }
    cr_assert_gt(seen.pose.position.x, start_x + (float)distance);
    return frames;
}

static int32_t leap_distance;
static bool leap_snaps;

static void leap(rtk_tick *tick) {
    Pose pose = pose_at(rtk_get(tick, subject, Pose)->step - 1 + leap_distance);
    rtk_add(tick, subject, RTK_COPY(Pose, &pose));
    if (leap_snaps) {
        rtk_snap(tick, subject);
    }
}

static int frames_in_leap(int32_t distance, bool snaps) {
    leap_distance = distance;
    leap_snaps = snaps;
    return frames_in_flight(leap, distance);
}

Test(blending, view_blend_skips_an_entity_that_snapped_or_teleported) {
    start(declare);
    cr_expect_geq(frames_in_leap(30, false), 3);
    cr_expect_eq(frames_in_leap(30, true), 0);
    cr_expect_eq(frames_in_leap(40, false), 0, "40 each way is over 50 in all");
    expect_steady_motion();
}

Test(blending, view_blend_skips_an_entity_that_is_new) {
    play_together(declare);
    predict(spawn_subject);
    cr_expect(seen.pose.x == 10 && seen.queried.x == 10 && seen.custom.t == 0);
}

static rtk_entity replaced;

static void remove_subject(rtk_tick *tick) {
    rtk_destroy(tick, replaced);
}

static void spawn_successor(rtk_tick *tick) {
    spawn_at(tick, leap_distance);
}

Test(blending, view_blend_never_joins_two_identities_in_one_slot) {
    Node *node = play_alone(declare);
    predict(spawn_subject);
    run_ticks(2);
    replaced = subject;
    leap_distance = 35;
    // The shared phase frees the slot, and the server phase fills it again in the same tick.
    uint32_t tick = info(node)->predicted_tick + 2;
    hook_at(tick, remove_subject);
    hook_on_server_at(tick, spawn_successor);
    for (int i = 0; i < 40; i++) {
        run_step();
        cr_assert(seen.pose.x <= 20 || seen.pose.x >= 35, "%g", seen.pose.x);
    }
    cr_assert(subject.slot == replaced.slot && seen.pose.x > 35);
}

Test(blending, verified_interpolation_blends_between_confirmed_ticks) {
    start(declare_verified);
    expect_steady_motion();
    cr_expect_leq(seen.pose.step, get(world_on(client, RTK_WORLD_CONFIRMED), subject, Pose)->step);
    cr_expect_lt(seen.pose.step, seen.by_handle.step - 3);
}

Test(blending, verified_interpolation_stops_at_the_newest_tick) {
    start(declare_verified);
    client->holding = true;
    run_ticks(10);
    const Pose *newest = get(world_on(client, RTK_WORLD_CONFIRMED), subject, Pose);
    cr_expect(seen.pose.x == newest->x && seen.pose.position.x == newest->x);
    cr_expect_eq(seen.pose.step, newest->step);
}

static int verified_frames_in_leap(bool snaps) {
    float start_x = seen.by_handle.x;
    leap_distance = 30;
    leap_snaps = snaps;
    run_on_server_only(leap);
    int frames = 0;
    for (int i = 0; i < 100; i++) {
        run_step();
        frames += seen.pose.x > start_x + 0.01f && seen.pose.x < start_x + 29.99f;
        cr_assert_float_eq(seen.pose.position.x, seen.pose.x, 1e-3, "smoothed");
    }
    cr_assert_gt(seen.pose.x, start_x + 30);
    return frames;
}

Test(blending, verified_interpolation_honours_snaps_and_never_smooths) {
    start(declare_verified);
    cr_expect_geq(verified_frames_in_leap(false), 3);
    cr_expect_eq(verified_frames_in_leap(true), 0);
}

enum {
    CROWD = 2000
};

RTK_QUERY(blue_customs, RTK_READ(Custom), RTK_WITH(Blue));

static void spawn_crowds(rtk_tick *tick) {
    for (int i = 0; i < 2 * CROWD; i++) {
        rtk_spawn(tick, RTK_DEFAULT(Pose), RTK_DEFAULT(Custom),
                  i < CROWD ? RTK_DEFAULT(Red) : RTK_DEFAULT(Blue));
    }
}

static unsigned rows_met;

static void meet_everyone(rtk_frame *frame) {
    float t = rtk_read(frame, Custom)->t;
    for (rtk_rows rows = rtk_each(frame, &blue_customs); rtk_next(&rows);) {
        rows_met += rtk_read(&rows, Custom)[rows.count - 1].t == t ? rows.count : 0;
    }
}

static void declare_crowds(rtk_game *game) {
    declare_motion(game);
    RTK_VIEW(game, meet_everyone, RTK_READ(Custom), RTK_WITH(Red), RTK_USES(blue_customs));
}

Test(blending, view_queries_share_their_blending) {
    play_alone(declare_crowds);
    predict(spawn_crowds);
    run_ticks(2);
    unsigned most = 0;
    for (int i = 0; i < 4; i++) {
        blends = rows_met = 0;
        run_step();
        cr_expect_eq(rows_met, CROWD * CROWD);
        most = blends > most ? blends : most;
    }
    cr_expect_eq(most, 2 * CROWD, "%u blends in a frame", most);
}
