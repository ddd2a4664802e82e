// Local code when memory runs out: each call fails cleanly, and no further code runs.
#include "rig/local_side.h"

TestSuite(local_memory, .fini = close_rig);

typedef struct {
    float x;
} Body;
RTK_COMPONENT(Body, RTK_FIELD(x, .flags = RTK_POSITION));

typedef struct {
    int32_t levels[500];
} Trail;
RTK_LOCAL_FIELDS(Trail, Health, RTK_ARRAY_FIELD(levels, .initial = 7));

static rtk_entity subject, passer_by;

static bool has_failed(void) {
    return heap.fail_at && heap.allocations >= heap.fail_at;
}

static void spawn_cast(rtk_tick *tick) {
    subject = rtk_spawn(tick, HEALTH(1), RTK_DEFAULT(Body));
    passer_by = rtk_spawn(tick, HEALTH(2), RTK_DEFAULT(Red));
}

// ---- One call at a time. Each of these returns whether it had its effect.

typedef bool call_fn(rtk_frame *frame);

static bool has_drawn(void) {
    return side.local->display.shapes.size != 0;
}

static bool draw_rect(rtk_frame *frame) {
    rtk_draw_rect(frame, rtk_v2(0, 0), rtk_v2(1, 1), 0);
    return has_drawn();
}

static bool draw_line(rtk_frame *frame) {
    rtk_draw_line(frame, rtk_v2(0, 0), rtk_v2(1, 1), 1, 0);
    return has_drawn();
}

static bool draw_long_text(rtk_frame *frame) {
    rtk_draw_text(frame, rtk_v2(0, 0), 1, 0, "%5000d", 1);
    return has_drawn();
}

static bool draw_large_mesh(rtk_frame *frame) {
    static const rtk_vec3 vertices[400];
    static const uint32_t indices[6000];
    rtk_draw_mesh(frame, &(rtk_mesh){vertices, indices, COUNT(vertices), COUNT(indices)},
                  rtk_v3(0, 0, 0), (rtk_quat){0, 0, 0, 1}, 1, 0);
    return has_drawn();
}

static bool draw_kept_mesh(rtk_frame *frame) {
    static const rtk_vec3 vertices[3];
    RTK_DRAW_MODEL(frame, .mesh = {vertices, NULL, 3, 0}, .key = 1);
    return has_drawn();
}

static bool draw_button(rtk_frame *frame) {
    rtk_button(frame, rtk_rect_at(0, 0, 1, 1), "Ok");
    return side.local->display.shapes.size == 2 * sizeof(rtk_shape);
}

static uint32_t finish(rtk_frame *frame, void *state) {
    (void)frame, (void)state;
    return 0;
}

static bool start_task(rtk_frame *frame) {
    rtk_status status = rtk_start_task(frame, 1, finish, &subject, sizeof subject);
    cr_expect(status == RTK_OK || status == RTK_NO_MEMORY);
    return status == RTK_OK;
}

static bool take_ref(rtk_frame *frame) {
    return rtk_ref_to(frame, subject).serial != 0;
}

// Games don't check what rtk_write returns, so there are always fields to write to.
static bool write_fields(rtk_frame *frame) {
    cr_expect_eq(rtk_write(frame, Trail)->levels[499]++, 7);
    return rtk_read(frame, Trail)->levels[499] == 8;
}

static call_fn *call;
static size_t failing; // counted from the start of the call

static void make_call(rtk_frame *frame) {
    heap.fail_at = heap.allocations + failing;
    bool had_effect = call(frame);
    cr_expect_eq(had_effect, !has_failed(), "allocation %zu", failing);
    heap.fail_at = has_failed() ? heap.fail_at : 0;
}

static void declare_calls(rtk_game *game) {
    declare_blank_match(game);
    RTK_ON(game, rtk_started, spawn_cast);
    RTK_VIEW(game, run_frame_hook, RTK_WRITE(Trail), RTK_WITH(Body));
}

Test(local_memory, a_call_that_runs_out_of_memory_has_no_effect_and_fails_its_frame) {
    call_fn *const calls[] = {draw_rect,       draw_line,      draw_long_text,
                              draw_large_mesh, draw_kept_mesh, draw_button,
                              start_task,      take_ref,       write_fields};
    for (size_t i = 0; i < COUNT(calls); i++) {
        call = calls[i];
        rtk_status status = RTK_NO_MEMORY;
        for (failing = 1; status == RTK_NO_MEMORY; failing++) {
            start_side(declare_calls);
            status = try_side_frame(make_call);
            cr_expect_eq(status, has_failed() ? RTK_NO_MEMORY : RTK_OK, "call %zu", i);
            heap.fail_at = 0;
            close_rig();
        }
        cr_expect_gt(failing, 2, "call %zu never failed", i);
    }
}

// ---- A whole match

static bool may_run_after_failure;

static void check_may_run(void) {
    cr_assert(may_run_after_failure || !has_failed(), "allocation %zu", heap.fail_at);
}

static uint32_t spawn_spark(rtk_frame *frame, void *state) {
    (void)state;
    check_may_run();
    rtk_local_spawn(frame, MARK(1));
    return 1;
}

static void launch_task(rtk_frame *frame) {
    check_may_run();
    rtk_start_task(frame, 1, spawn_spark, NULL, 0);
}

static void flash(rtk_frame *frame) {
    check_may_run();
    rtk_write(frame, Glow)->level += rtk_read(frame, Health)->points;
}

static void watch(rtk_frame *frame) {
    check_may_run();
    cr_assert_leq(rtk_read(frame, Body)->x + rtk_verified(frame, Body)->x, 100);
}

static void declare_busy(rtk_game *game) {
    declare_blank_game(game);
    RTK_ON(game, rtk_started, spawn_cast);
    RTK_LOCAL_ON(game, rtk_launched, launch_task);
    RTK_LOCAL_ON(game, Hit, flash, RTK_READ(Health), RTK_WRITE(Glow), RTK_WITH_FATE);
    RTK_VIEW(game, watch, RTK_READ(Body), RTK_READ(Body, RTK_VERIFIED));
}

static float distance;

static void move_on(rtk_tick *tick) {
    rtk_add(tick, subject, RTK_VALUE(Body, distance));
    rtk_destroy(tick, passer_by);
}

static const rtk_world *first, *predicted, *corrected;

static bool frame_succeeds(void) {
    rtk_status status = try_side_frame(NULL);
    cr_assert_eq(status, has_failed() ? RTK_NO_MEMORY : RTK_OK, "allocation %zu", heap.fail_at);
    return status == RTK_OK;
}

static void play_match(const rtk_game *game) {
    may_run_after_failure = false;
    bool created = create_local(game);
    cr_assert_eq(created, !has_failed(), "allocation %zu", heap.fail_at);
    if (!created) {
        return;
    }
    note_tick(RTK_NOTE_WORLD, UINT32_MAX); // so that a gap is the first thing queued
    note_world(RTK_NOTE_WORLD, first);
    side.next = (rt_presentation){.presented = first};
    for (int32_t i = 0; i < 4; i++) {
        note_hit(1, passer_by, i);
    }
    note_hit(3, subject, 1);
    side.next = (rt_presentation){predicted, first, predicted, .blend = 0.5f};
    if (!frame_succeeds()) {
        return;
    }
    note_world(RTK_NOTE_TICK_END, corrected);
    side.next.presented = corrected;
    confirm_world(corrected);
    note_tick(RTK_NOTE_WORLD, 2);
    if (frame_succeeds()) {
        // The old code is still torn down if it is the new side that runs out.
        may_run_after_failure = true;
        rt_local *reloaded = rt_local_reload(side.local, game);
        cr_assert(reloaded || has_failed());
        side.local = reloaded ? reloaded : side.local;
    }
}

Test(local_memory, a_match_with_a_correction_a_gap_and_a_reload_survives_any_failed_allocation) {
    open_side(declare_busy);
    destroy_local(NULL);
    first = world_of(side.match);
    distance = 1;
    predicted = predict_tick(move_on);
    rtk_match_restore(side.match, first);
    distance = 2;
    corrected = predict_tick(move_on);

    size_t bytes = heap.bytes;
    do {
        heap.fail_at++;
        heap.allocations = 0;
        play_match(rtk_world_game(first));
        destroy_local(NULL);
        cr_assert_eq(heap.bytes, bytes, "a leak when allocation %zu fails", heap.fail_at);
    } while (has_failed());
}
