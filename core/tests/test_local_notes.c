// What an observer is told about frames and about the local code that runs in them.
#include "rig/local_side.h"

TestSuite(local_notes, .fini = close_rig);

static rtk_entity subject;
static rtk_local_entity spark;

static void spawn_subject(rtk_tick *tick) {
    subject = rtk_spawn(tick, HEALTH(10));
}

static void light(rtk_frame *frame) {
    rtk_write(frame, Glow)->level++;
    rtk_acquired(frame, "lamp", 4);
}

static void shine(rtk_frame *frame) {
    rtk_local_reach(frame, rtk_read(frame, Glow)->level == 8 ? "lit" : "dark");
}

static void put_out(rtk_frame *frame) {
    rtk_released(frame, "lamp", 4);
}

static void listen(rtk_frame *frame) {
    (void)frame;
}

static void declare(rtk_game *game) {
    declare_blank_game(game);
    RTK_ON(game, rtk_started, spawn_subject);
    RTK_LOCAL_ON(game, rtk_shown, light, RTK_WRITE(Glow));
    RTK_VIEW(game, shine, RTK_READ(Glow));
    RTK_LOCAL_ON(game, rtk_forgotten, put_out, RTK_READ(Glow));
    RTK_LOCAL_ON(game, Hit, listen, RTK_WITH_FATE);
    RTK_LOCAL_ON(game, Ping, listen);
}

// All the data in this game is one int32_t, or empty.
static int32_t number_in(const rtk_note *note) {
    bool has_data = note->type->size || note->type == RTK_TYPE(rtk_forgotten);
    return has_data ? *(const int32_t *)note->data : 0;
}

static const char *target_of(const rtk_note *note) {
    if (note->local) {
        return note->local_entity.generation == spark.generation ? "spark" : "local";
    }
    return rtk_same_entity(note->entity, subject) ? "subject" : "none";
}

static void say_fields(const char *verb, const rtk_note *note) {
    say("%s:%s:%d:%s", verb, note->type->name, number_in(note), target_of(note));
}

static void say_note(const rtk_note *note) {
    cr_expect_eq(note->side, RTK_SIDE_LOCAL);
    switch (note->kind) {
    case RTK_NOTE_FRAME_BEGIN: say("frame@%u{", note->tick); break;
    case RTK_NOTE_FRAME_END: say("}"); break;
    case RTK_NOTE_VIEW_BEGIN: say("%s:%s[", note->code->name, target_of(note)); break;
    case RTK_NOTE_VIEW_END: say("]"); break;
    case RTK_NOTE_CALL_BEGIN:
        say("%s:%d:%s@%u(", note->code->name, number_in(note), target_of(note), note->tick);
        break;
    case RTK_NOTE_CALL_END: say(note->fate == RTK_CONFIRMED ? "confirmed)" : ")"); break;
    case RTK_NOTE_FIELDS_READ: say_fields("read", note); break;
    case RTK_NOTE_FIELDS_WRITTEN: say_fields("written", note); break;
    case RTK_NOTE_FIELDS_RELEASED: say_fields("freed", note); break;
    case RTK_NOTE_EVENT: say_fields("event", note); break;
    case RTK_NOTE_ACQUIRED: say("+%s%d", note->text, (int)note->number); break;
    case RTK_NOTE_RELEASED: say("-%s%d", note->text, (int)note->number); break;
    case RTK_NOTE_REACHED: say("%s", note->text); break;
    case RTK_NOTE_ERROR: say("error:%s", note->code->name); break;
    default: say("note%d", note->kind); break;
    }
}

Test(local_notes, each_call_is_noted_with_the_fields_and_resources_that_it_uses) {
    start_side(declare);
    side.watch = say_note;
    expect_by_next_frame("frame@0{ light:0:subject@0( written:Glow:7:subject +lamp4 ) "
                         "run_frame_hook:none[ ] shine:subject[ read:Glow:8:subject lit ] }");
    predict_tick(NULL);
    predict_tick(NULL);
    note_hit(1, subject, 3);
    note_tick(RTK_NOTE_CONFIRMED, 1);
    expect_by_next_frame("frame@2{ listen:3:subject@1( ) listen:3:subject@1( confirmed) "
                         "run_frame_hook:none[ ] shine:subject[ read:Glow:8:subject lit ] }");
    end_match();
    expect_by_next_frame("frame@2{ put_out:8:subject@2( -lamp4 ) freed:Glow:8:subject } "
                         "frame@2{ run_frame_hook:none[ ] }");
    expect_by_next_frame("frame@2{ run_frame_hook:none[ ] }");
}

static void ping_spark_and_err(rtk_frame *frame) {
    spark = rtk_local_spawn(frame, MARK(1));
    rtk_local_emit(frame, spark, RTK_VALUE(Ping, 6));
    cr_expect_null(rtk_read(frame, Score));
}

Test(local_notes, a_local_event_is_noted_after_its_handlers_and_an_error_with_its_code) {
    open_side(declare);
    side.watch = say_note;
    cr_expect_eq(try_side_frame(ping_spark_and_err), RTK_MISUSE);
    expect_said("frame@0{ run_frame_hook:none[ error:run_frame_hook ] event:Spawned:0:spark "
                "listen:6:spark@0( ) event:Ping:6:spark }");
}

Test(local_notes, a_match_that_never_gave_a_world_has_no_teardown) {
    open_side(declare);
    side.watch = say_note;
    end_match();
    expect_by_next_frame("frame@0{ run_frame_hook:none[ ] }");
}

static void check_frame_note(const rtk_note *note) {
    if (note->kind == RTK_NOTE_FRAME_BEGIN) {
        cr_expect(note->blend == 0.25f && note->player.number == 1 && note->number == 7000);
        cr_expect(note->frame->number == 1 && note->frame->state == RTK_PLAYING);
    }
    if (note->kind == RTK_NOTE_FRAME_BEGIN || note->kind == RTK_NOTE_FRAME_END) {
        say("%u/%u", rtk_world_tick(note->world), rtk_world_tick(note->confirmed));
    }
}

Test(local_notes, a_frame_is_noted_with_its_worlds_its_time_and_its_blend) {
    start_side(declare);
    confirm_world(predict_tick(NULL));
    predict_tick(NULL);
    side.now_us = 7000;
    side.next.blend = 0.25f;
    side.watch = check_frame_note;
    expect_by_next_frame("2/1 2/1");
    side.watch = NULL;
}
