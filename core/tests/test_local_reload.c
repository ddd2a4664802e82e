// What a machine's local side keeps when a rebuilt game takes it over.
#include "rig/local_side.h"

TestSuite(local_reload, .fini = close_rig);

// One local singleton, as the two builds have it.
typedef struct {
    int32_t page;
} OldMenu;
RTK_DEFINE_TYPE(OldMenu, "Menu", RTK_ROLE_LOCAL_SINGLETON, NULL, RTK_FIELD(page));
typedef struct {
    int32_t row, page;
} NewMenu;
RTK_DEFINE_TYPE(NewMenu, "Menu", RTK_ROLE_LOCAL_SINGLETON, NULL, RTK_FIELD(row, .initial = 2),
                RTK_FIELD(page, .initial = 3));

static rtk_entity subject;
static uint64_t latest_id;
static const rtk_game *rebuilt;

static void spawn_subject(rtk_tick *tick) {
    subject = rtk_spawn(tick, HEALTH(1));
}

static void on_hit(rtk_frame *frame) {
    say("hit@%u", frame->tick);
    cr_expect_gt(frame->event_id, latest_id);
    latest_id = frame->event_id;
}

static void on_verified_hit(rtk_frame *frame) {
    say("verified@%u", frame->tick);
}

static void on_gap(rtk_frame *frame) {
    say("gap%u", rtk_read(frame, rtk_gap)->first_tick);
}

static void leave_spark(rtk_frame *frame) {
    rtk_local_spawn(frame, RTK_DEFAULT(Red));
}

static void say_sample(rtk_sample *sample) {
    say("sample%d", sample->devices->down['a']);
}

static void declare_common(rtk_game *game) {
    declare_blank_game(game);
    rtk_set_sampler(game, say_sample);
    RTK_ON(game, rtk_started, spawn_subject);
    RTK_LOCAL_ON(game, Hit, on_hit);
    RTK_LOCAL_ON(game, Hit, on_verified_hit, RTK_ONCE_VERIFIED);
    RTK_LOCAL_ON(game, rtk_gap, on_gap);
    RTK_LOCAL_ON(game, rtk_hidden, leave_spark);
}

static void old_build(rtk_game *game) {
    declare_common(game);
    rtk_add_type(game, RTK_TYPE(OldMenu));
}

static void new_build(rtk_game *game) {
    declare_common(game);
    RTK_GAME(game, .input = RTK_TYPE(Controls), .version = 2);
    rtk_add_type(game, RTK_TYPE(NewMenu));
}

// The rebuilt game is made first, so that it outlives the side.
static const rtk_world *start(void) {
    rebuilt = build_game(new_build);
    return start_side(old_build);
}

static void reload(void) {
    side.local = rt_local_reload(side.local, rebuilt);
    cr_assert_not_null(side.local);
}

static rtk_local_entity sparks[300];
static rtk_ref old_ref;

static void make_local_state(rtk_frame *frame) {
    for (int32_t i = 0; i < (int32_t)COUNT(sparks); i++) {
        sparks[i] = rtk_local_spawn(frame, MARK(i));
    }
    rtk_write(frame, Settings)->volume = 9;
    rtk_write(frame, OldMenu)->page = 9;
    old_ref = rtk_ref_to(frame, subject);
    rtk_leave_match(frame);
}

static void check_local_state(rtk_frame *frame) {
    for (int32_t i = 0; i < (int32_t)COUNT(sparks); i++) {
        cr_assert_eq(rtk_local_get(frame, sparks[i], Mark)->id, i);
    }
    say("frame%d:%g volume%d menu%d,%d keys%d%d", (int)frame->number, frame->dt,
        rtk_read(frame, Settings)->volume, rtk_read(frame, NewMenu)->row,
        rtk_read(frame, NewMenu)->page, frame->devices->down['a'], frame->devices->down['b']);
    cr_expect(rtk_ref_alive(frame, rtk_ref_to(frame, subject)) && !rtk_ref_alive(frame, old_ref));
}

static void say_reload(const rtk_note *note) {
    if (note->kind == RTK_NOTE_RELOAD) {
        say("version%d", (int)note->number);
    }
}

Test(local_reload, hot_reload_keeps_devices_time_and_the_local_state_whose_type_is_unchanged) {
    side.watch = say_reload;
    start();
    side.now_us = 1000000;
    side_frame(make_local_state);
    rt_set_key(side.local, 'a', true);
    reload();
    cr_expect_eq(side.local->request.kind, RT_LEAVE);
    cr_expect_eq(count_with(local_world(), RTK_TYPE(Red)), 1, "the old code's last spawn");

    rt_set_key(side.local, 'b', true);
    uint8_t input[RTK_MAX_INPUT_BYTES];
    rt_local_sample(side.local, (rtk_player){1}, input);
    side.now_us += 500000;
    side_frame(check_local_state);
    expect_said("version2 sample1 frame2:0.5 volume9 menu2,3 keys11");
}

static void hit_subject(rtk_tick *tick) {
    rtk_emit(tick, subject, RTK_DEFAULT(Hit));
}

// Presents tick 2, with tick 0 confirmed.
static const rtk_world *start_with_hits(void) {
    const rtk_world *first = start();
    predict_tick(hit_subject);
    predict_tick(hit_subject);
    expect_by_next_frame("hit@1 hit@2");
    return first;
}

Test(local_reload, hot_reload_repeats_no_event_that_the_old_code_received) {
    for (int reloads = 1; reloads <= 2; reloads++) {
        latest_id = 0;
        const rtk_world *first = start_with_hits();
        for (int i = 0; i < reloads; i++) {
            reload();
        }
        roll_back_to(first);
        confirm_world(predict_tick(hit_subject));
        predict_tick(hit_subject);
        predict_tick(hit_subject);
        expect_by_next_frame("verified@1 hit@3");
        close_rig();
    }
}

Test(local_reload, counters_wrap_without_hiding_events_from_reloaded_code) {
    start_with_hits();
    reload();
    note_tick(RTK_NOTE_CONFIRMED, 2);
    note_tick(RTK_NOTE_WORLD, 3000000000U);
    expect_by_next_frame("gap3");
    note_hit(3000000001U, subject, 1);
    expect_by_next_frame("hit@3000000001");
}

Test(local_reload, hot_reload_hides_no_event_of_the_next_match) {
    // The reload comes before the first match ends, before its teardown, or in the next match.
    for (int moment = 0; moment < 3; moment++) {
        latest_id = 0;
        const rtk_world *first = start_with_hits();
        if (moment == 0) {
            reload();
        }
        end_match();
        if (moment == 1) {
            reload();
        }
        rt_local_tear_down(side.local);
        receive_world(first);
        if (moment == 2) {
            reload();
        }
        predict_tick(hit_subject);
        expect_by_next_frame("hit@1");
        close_rig();
    }
}

Test(local_reload, a_gap_after_a_hot_reload_starts_after_the_confirmed_tick) {
    start();
    confirm_world(predict_tick(NULL));
    reload();
    note_tick(RTK_NOTE_WORLD, 5);
    expect_by_next_frame("gap2");
}
