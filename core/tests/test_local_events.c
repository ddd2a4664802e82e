// Which of the match's events a local handler receives, when, and with what fate.
#include "rig/local_side.h"

TestSuite(local_events, .fini = close_rig);

static rtk_entity subject, other, unfit; // the last lacks what the handlers read

static void spawn_targets(rtk_tick *tick) {
    subject = rtk_spawn(tick, MARK(1), HEALTH(10));
    other = rtk_spawn(tick, MARK(2), HEALTH(20));
    unfit = rtk_spawn(tick, MARK(3));
}

static uint64_t ids[10]; // of the latest event with each amount

static void on_hit(rtk_frame *frame) {
    static const char *const fates[] = {"hit", "confirmed", "retracted", "unknown"};
    int32_t amount = rtk_read(frame, Hit)->amount;
    bool is_other = rtk_same_entity(frame->entity, other);
    cr_expect_eq(rtk_read(frame, Health)->points, is_other ? 20 : 10);
    say("%s%d@%u%s", fates[frame->fate], amount, frame->tick, is_other ? ":other" : "");
    ids[amount] = frame->event_id;
}

static void on_gap(rtk_frame *frame) {
    say("gap%u-%u", rtk_read(frame, rtk_gap)->first_tick, rtk_read(frame, rtk_gap)->last_tick);
}

static void declare_targets(rtk_game *game) {
    declare_blank_game(game);
    RTK_ON(game, rtk_started, spawn_targets);
    RTK_LOCAL_ON(game, rtk_gap, on_gap);
}

static void declare_plain(rtk_game *game) {
    declare_targets(game);
    RTK_LOCAL_ON(game, Hit, on_hit, RTK_READ(Health));
}

static void declare_with_fate(rtk_game *game) {
    declare_targets(game);
    RTK_LOCAL_ON(game, Hit, on_hit, RTK_READ(Health), RTK_WITH_FATE);
}

static void declare_verified(rtk_game *game) {
    declare_targets(game);
    RTK_LOCAL_ON(game, Hit, on_hit, RTK_READ(Health), RTK_ONCE_VERIFIED);
}

static void hit(uint32_t tick, int32_t amount) {
    note_hit(tick, subject, amount);
}

Test(local_events, heard_once_tells_events_apart_by_tick_fields_target_and_count) {
    start_side(declare_plain);
    hit(1, 5);
    hit(1, 5);
    hit(2, 6);
    note_hit(2, unfit, 7);
    expect_by_next_frame("hit5@1 hit5@1 hit6@2");
    expect_by_next_frame("");

    note_tick(RTK_NOTE_ROLLBACK, 0);
    hit(1, 6);
    note_hit(1, other, 5);
    for (int i = 0; i < 3; i++) {
        hit(1, 5);
    }
    hit(2, 6);
    hit(3, 6);
    expect_by_next_frame("hit6@1 hit5@1:other hit5@1 hit6@3");
    note_tick(RTK_NOTE_CONFIRMED, 3);
    expect_by_next_frame("");
}

Test(local_events, frame_order_has_events_by_tick_and_none_that_was_undone_before_the_frame) {
    start_side(declare_plain);
    hit(1, 1);
    hit(3, 2);
    hit(4, 3);
    note_tick(RTK_NOTE_ROLLBACK, 1);
    hit(2, 4);
    hit(4, 5);
    expect_by_next_frame("hit1@1 hit4@2 hit5@4");
}

Test(local_events,
     effect_retracted_gives_each_delivered_event_one_fate_once_its_tick_is_confirmed) {
    start_side(declare_with_fate);
    hit(1, 1);
    hit(1, 1);
    hit(1, 2);
    hit(2, 3);
    expect_by_next_frame("hit1@1 hit1@1 hit2@1 hit3@2");
    uint64_t second = ids[2], third = ids[3];
    cr_expect(second && third && second != third);

    note_tick(RTK_NOTE_ROLLBACK, 0);
    hit(1, 1);
    hit(1, 4);
    hit(2, 3);
    note_tick(RTK_NOTE_CONFIRMED, 1);
    expect_by_next_frame("hit4@1 confirmed1@1 retracted1@1 retracted2@1 confirmed4@1");
    note_tick(RTK_NOTE_CONFIRMED, 2);
    expect_by_next_frame("confirmed3@2");
    cr_expect(ids[2] == second && ids[3] == third);
    expect_by_next_frame("");
}

static void remove_health(rtk_tick *tick) {
    rtk_remove(tick, subject, Health);
}

Test(local_events, effect_retracted_confirms_an_event_whose_target_no_longer_matches) {
    start_side(declare_with_fate);
    hit(2, 1);
    expect_by_next_frame("hit1@2");
    note_tick(RTK_NOTE_ROLLBACK, 0);
    predict_tick(remove_health);
    hit(2, 1);
    hit(2, 1);
    hit(2, 2);
    note_tick(RTK_NOTE_CONFIRMED, 2);
    expect_by_next_frame("confirmed1@2");
}

Test(local_events, verified_events_wait_for_their_tick_and_leave_out_what_was_only_predicted) {
    start_side(declare_verified);
    hit(1, 1);
    expect_by_next_frame("");
    note_tick(RTK_NOTE_ROLLBACK, 0);
    hit(1, 2);
    hit(1, 2);
    note_hit(1, unfit, 3);
    hit(2, 4);
    note_tick(RTK_NOTE_CONFIRMED, 1);
    expect_by_next_frame("hit2@1 hit2@1");
    note_tick(RTK_NOTE_CONFIRMED, 2);
    expect_by_next_frame("hit4@2");
}

Test(local_events, a_whole_world_makes_a_gap_of_the_ticks_that_it_skips) {
    start_side(declare_with_fate);
    hit(2, 2);
    hit(4, 4);
    hit(5, 5);
    expect_by_next_frame("hit2@2 hit4@4 hit5@5");
    note_tick(RTK_NOTE_ROLLBACK, 0);
    for (int32_t tick = 1; tick <= 5; tick++) {
        hit((uint32_t)tick, 6);
    }
    note_tick(RTK_NOTE_CONFIRMED, 1);
    note_tick(RTK_NOTE_WORLD, 4);
    expect_by_next_frame("hit6@1 confirmed6@1 gap2-4 unknown2@2 unknown4@4");
    note_tick(RTK_NOTE_CONFIRMED, 5);
    expect_by_next_frame("retracted5@5");

    hit(6, 7);
    note_tick(RTK_NOTE_WORLD, 5);
    expect_by_next_frame("");
    note_tick(RTK_NOTE_WORLD, 6);
    note_tick(RTK_NOTE_WORLD, 9);
    expect_by_next_frame("gap6-6 gap7-9");
}

Test(local_events, the_end_of_a_match_delivers_what_was_confirmed_and_leaves_the_rest_unknown) {
    const rtk_world *first = start_side(declare_with_fate);
    hit(2, 2);
    hit(RTK_MAX_WINDOW_TICKS + 2, 3);
    expect_by_next_frame("hit2@2 hit3@242");
    note_tick(RTK_NOTE_ROLLBACK, 0);
    hit(1, 1);
    hit(3, 4);
    note_tick(RTK_NOTE_CONFIRMED, 1);
    end_match();
    expect_by_next_frame("hit1@1 confirmed1@1 unknown2@2 unknown3@242");

    // Later matches use the same tick numbers, and start with no gap.
    for (int i = 0; i < 2; i++) {
        receive_world(first);
        hit(1, 1);
        expect_by_next_frame("hit1@1");
        end_match();
        expect_by_next_frame("unknown1@1");
    }
}

enum {
    MAX_WAITING_TICKS = 16384
};

static unsigned received;

static void count_hit(rtk_frame *frame) {
    (void)frame;
    received++;
}

static void declare_counting(rtk_game *game) {
    declare_targets(game);
    RTK_LOCAL_ON(game, Hit, count_hit);
}

static void confirm_hits(uint32_t first, uint32_t last) {
    for (uint32_t tick = first; tick <= last; tick++) {
        hit(tick, 1);
        note_tick(RTK_NOTE_CONFIRMED, tick);
    }
}

Test(local_events, the_events_of_16384_ticks_wait_for_a_frame) {
    start_side(declare_counting);
    confirm_hits(1, MAX_WAITING_TICKS);
    expect_by_next_frame("");
    cr_expect_eq(received, MAX_WAITING_TICKS);
}

Test(local_events, one_more_waiting_tick_makes_one_gap_of_them_and_of_any_gap_among_them) {
    start_side(declare_counting);
    hit(1, 1);
    hit(2, 1);
    side_frame(NULL);
    note_tick(RTK_NOTE_CONFIRMED, 1);
    note_tick(RTK_NOTE_WORLD, 2);
    confirm_hits(3, MAX_WAITING_TICKS + 1);
    expect_by_next_frame("gap1-16385");
    cr_expect_eq(received, 2);
}

Test(local_events, a_steady_stream_of_events_allocates_nothing) {
    start_side(declare_counting);
    size_t allocations = 0;
    for (uint32_t tick = 3; tick < 200; tick++) {
        allocations = tick == 10 ? heap.allocations : allocations;
        hit(tick, 1);
        note_tick(RTK_NOTE_CONFIRMED, tick - 2);
        side_frame(NULL);
    }
    cr_expect_eq(heap.allocations, allocations);
    cr_expect_eq(received, 197);
}

Test(local_events, an_event_that_no_local_code_handles_is_not_kept) {
    start_side(declare_targets);
    size_t allocations = heap.allocations;
    hit(1, 1);
    cr_expect_eq(heap.allocations, allocations);
}

static void hit_then_change_everything(rtk_tick *tick) {
    rtk_write(tick, Score)->points = 3;
    rtk_emit(tick, other, RTK_VALUE(Hit, 4));
    rtk_add(tick, other, MARK(9));
    rtk_destroy(tick, other);
}

static void read_everything(rtk_frame *frame) {
    say("%d %d %d %d %d %d", rtk_read(frame, Settings)->volume, rtk_write(frame, Glow)->level,
        rtk_read(frame, Health)->points, rtk_read(frame, Score)->points, rtk_read(frame, Mark)->id,
        rtk_read(frame, Hit)->amount);
}

static void speak_out_of_turn(rtk_frame *frame) {
    say("unexpected@%u", frame->tick);
}

static void declare_copies(rtk_game *game) {
    declare_targets(game);
    RTK_LOCAL_ON(game, Hit, read_everything, RTK_READ(Settings), RTK_WRITE(Glow),
                 RTK_READ(rtk_owner, RTK_BY_HANDLE), RTK_READ(Health),
                 RTK_READ(Score, RTK_BY_HANDLE), RTK_READ(Mark));
    RTK_LOCAL_ON(game, Hit, speak_out_of_turn, RTK_READ(rtk_self));
    RTK_LOCAL_ON(game, rtk_destroyed, speak_out_of_turn, RTK_WITH(Mark, RTK_LOCAL));
    RTK_LOCAL_ON(game, rtk_destroyed, speak_out_of_turn, RTK_READ(Settings, RTK_LOCAL));
}

Test(local_events, event_snapshot_has_each_declared_value_as_the_event_left_it) {
    start_side(declare_copies);
    predict_tick(hit_then_change_everything);
    expect_by_next_frame("5 7 20 3 2 4");
}

Test(local_events, a_restricted_event_reaches_no_local_handler) {
    start_side(declare_plain);
    rt_local_note(side.local, &(rtk_note){.kind = RTK_NOTE_EVENT,
                                          .tick = 1,
                                          .world = side.next.presented,
                                          .type = RTK_TYPE(Hit),
                                          .data = &(Hit){1},
                                          .entity = subject,
                                          .restricted = true});
    expect_by_next_frame("");
}
