// When Shown, Hidden, Forgotten and Control run, as a frame's two worlds change.
#include "rig/local_side.h"
#include "rig/network.h"

TestSuite(local_lifetime, .fini = close_rig);

typedef Glow Label, Banner;
RTK_LOCAL_FIELDS(Label, Mark, RTK_FIELD(level));
RTK_LOCAL_FIELDS(Banner, Score, RTK_FIELD(level));

static rtk_entity subject;

static void spawn_subject(rtk_tick *tick) {
    subject = rtk_spawn(tick, MARK(1), HEALTH(10));
}

static void destroy_subject(rtk_tick *tick) {
    rtk_destroy(tick, subject);
}

static void remove_health(rtk_tick *tick) {
    rtk_remove(tick, subject, Health);
}

static void show(rtk_frame *frame) {
    say("shown%d", rtk_read(frame, Health)->points);
    rtk_write(frame, Glow)->level++;
}

static void hide(rtk_frame *frame) {
    say("hidden%d", rtk_read(frame, Health)->points);
}

static void forget_glow(rtk_frame *frame) {
    cr_expect(rtk_same_entity(frame->entity, subject));
    say("glow%d", rtk_read(frame, Glow)->level);
}

static void write_label(rtk_frame *frame) {
    rtk_write(frame, Label)->level = 3;
}

static void forget_label(rtk_frame *frame) {
    say("label%d", rtk_read(frame, Label)->level);
}

static void declare(rtk_game *game) {
    declare_blank_game(game);
    RTK_LOCAL_ON(game, rtk_shown, show, RTK_READ(Health), RTK_WRITE(Glow));
    RTK_LOCAL_ON(game, rtk_hidden, hide, RTK_READ(Health));
    RTK_LOCAL_ON(game, rtk_forgotten, forget_glow, RTK_READ(Glow));
    RTK_LOCAL_ON(game, rtk_forgotten, forget_label, RTK_READ(Label));
    RTK_LOCAL_ON(game, Hit, write_label, RTK_WRITE(Label));
}

Test(local_lifetime, undone_spawn_is_hidden_and_forgotten_in_one_frame) {
    const rtk_world *empty = start_side(declare);
    predict_tick(spawn_subject);
    expect_by_next_frame("shown10");
    roll_back_to(empty);
    expect_by_next_frame("hidden10 glow8");
    expect_by_next_frame("");
}

Test(local_lifetime, component_loss_forgets_its_own_fields_once_it_is_confirmed) {
    start_side(declare);
    const rtk_world *whole = predict_tick(spawn_subject);
    note_hit(1, subject, 1);
    confirm_world(whole);
    expect_by_next_frame("shown10");
    predict_tick(remove_health);
    expect_by_next_frame("hidden10");
    roll_back_to(whole);
    expect_by_next_frame("shown10");
    const rtk_world *stripped = predict_tick(remove_health);
    expect_by_next_frame("hidden10");
    confirm_world(stripped);
    expect_by_next_frame("glow9");
    end_match();
    expect_by_next_frame("label3");
}

static void spawn_and_hit(rtk_tick *tick) {
    spawn_subject(tick);
    rtk_emit(tick, subject, RTK_DEFAULT(Hit));
}

Test(local_lifetime, frame_order_forgets_fields_written_on_an_entity_that_no_frame_saw) {
    start_side(declare);
    size_t allocations = 0;
    for (int i = 0; i < 12; i++) {
        predict_tick(spawn_and_hit);
        confirm_world(predict_tick(destroy_subject));
        allocations = heap.allocations;
        expect_by_next_frame("label3");
        cr_expect(i == 0 || heap.allocations == allocations + 1, "only the fields take memory");
    }
}

static void raise_banner(rtk_frame *frame) {
    say("begin%d", rtk_write(frame, Banner)->level++);
}

static void say_end(rtk_frame *frame) {
    say("end:player%u", frame->player.number);
}

static void forget_banner(rtk_frame *frame) {
    say("banner%d", rtk_read(frame, Banner)->level);
}

static void say_self(rtk_frame *frame) {
    say("self%u", rtk_read(frame, rtk_self)->player.number);
}

static void count_banner(rtk_frame *frame) {
    rtk_write(frame, Banner)->level += 10;
}

static void declare_match_handlers(rtk_game *game) {
    declare_blank_game(game);
    RTK_LOCAL_ON(game, rtk_shown, raise_banner, RTK_WRITE(Banner));
    RTK_LOCAL_ON(game, rtk_shown, say_self, RTK_READ(rtk_self)); // which these worlds lack
    RTK_LOCAL_ON(game, rtk_hidden, say_end);
    RTK_LOCAL_ON(game, rtk_forgotten, forget_banner, RTK_READ(Banner));
    RTK_VIEW(game, count_banner, RTK_WRITE(Banner), RTK_WITH(Mark));
}

static void spawn_two(rtk_tick *tick) {
    spawn_subject(tick);
    spawn_subject(tick);
}

Test(local_lifetime, match_end_forgets_a_singletons_fields_once_however_many_entities_wrote_them) {
    open_side(declare_match_handlers);
    const rtk_world *first = world_of(side.match);
    expect_by_next_frame("");
    for (int i = 0; i < 2; i++) {
        receive_world(first);
        expect_by_next_frame("begin0");
        predict_tick(spawn_two);
        expect_by_next_frame("");
        end_match();
        expect_by_next_frame("end:player1 banner21");
    }
}

static void declare_verified(rtk_game *game) {
    declare_blank_game(game);
    RTK_LOCAL_ON(game, rtk_shown, show, RTK_READ(Health), RTK_WRITE(Glow), RTK_ONCE_VERIFIED);
    RTK_LOCAL_ON(game, rtk_hidden, hide, RTK_READ(Health), RTK_ONCE_VERIFIED);
    RTK_LOCAL_ON(game, rtk_forgotten, forget_glow, RTK_READ(Glow));
}

Test(local_lifetime, verified_events_show_and_hide_by_the_confirmed_world) {
    start_side(declare_verified);
    const rtk_world *with = predict_tick(spawn_subject);
    const rtk_world *without = predict_tick(destroy_subject);
    expect_by_next_frame("");
    confirm_world(with);
    expect_by_next_frame("shown10");
    confirm_world(without);
    expect_by_next_frame("hidden10 glow8");
}

static void leave_spark(rtk_frame *frame) {
    rtk_local_spawn(frame, MARK(5));
}

static void say_spawned(rtk_frame *frame) {
    say("spawned%d", rtk_read(frame, Mark)->id);
}

static void say_destroyed(rtk_frame *frame) {
    say("destroyed%d", rtk_read(frame, Mark)->id);
}

static void declare_sparks(rtk_game *game) {
    declare(game);
    RTK_LOCAL_ON(game, rtk_hidden, leave_spark);
    RTK_LOCAL_ON(game, rtk_spawned, say_end); // of the match's entities, and not of local ones
    RTK_LOCAL_ON(game, rtk_spawned, say_spawned, RTK_READ(Mark, RTK_LOCAL));
    RTK_LOCAL_ON(game, rtk_destroyed, say_destroyed, RTK_READ(Mark, RTK_LOCAL));
}

Test(local_lifetime, destroying_a_machine_ends_its_match_and_then_its_local_entities) {
    start_side(declare_sparks);
    predict_tick(spawn_subject);
    expect_by_next_frame("end:player1 shown10");
    destroy_local(NULL);
    expect_said("hidden10 glow8 spawned5 destroyed5");
}

static void say_control(rtk_frame *frame) {
    say("control%d", rtk_same_entity(rtk_read(frame, rtk_control)->entity, subject));
}

static void declare_control(rtk_game *game) {
    declare_blank_game(game);
    RTK_ON(game, rtk_started, spawn_subject);
    RTK_LOCAL_ON(game, rtk_control, say_control);
}

Test(local_lifetime, control_is_announced_as_each_match_begins_and_after_each_change) {
    Node *node = launch(declare_control);
    for (int i = 0; i < 2; i++) {
        rtk_machine_host(node->machine, NULL);
        settle();
        expect_said("control0");
    }
    rtk_machine_give_control(node->machine, (rtk_player){1}, subject);
    settle();
    expect_said("control1");
}
