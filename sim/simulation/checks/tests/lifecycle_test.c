// The Lifecycle check: which calls each frame owes, their order, and local fields.
#include "checks/tests/driver.h"

#include <stdlib.h>
#include <string.h>

#define FAILS(code, tick, subject) "lifecycle/" code " at " #tick " on ann: " subject

// Ann's first tick, 11, has the entities 1 to 3. The check needs no server.
static const rtk_world *open_with(void (*declare)(rtk_game *game)) {
    OPEN_EMPTY(.game = {.declare = declare, .has_secrets = true});
    ann = drive_start("ann", false);
    ann->info.player.number = 1;
    drive_new_match(ann);
    return drive_step(ann, "spawn 1 3");
}

static void begin(const rtk_world *presented, const rtk_world *confirmed) {
    NOTE(ann, LOCAL, FRAME_BEGIN, .tick = presented ? rtk_world_tick(presented) : 0,
         .world = presented, .confirmed = confirmed);
}

static void end(void) {
    NOTE(ann, LOCAL, FRAME_END, .tick = 0);
}

// Each call is "HANDLER ID". They have commas between them.
static void calls(const char *text) {
    for (; *(text += strspn(text, ", ")); text += strcspn(text, ",")) {
        int length = (int)strcspn(text, " ");
        const rtk_declaration *code = drive_declaration(ann, drive_format("%.*s", length, text));
        rtk_entity entity = drive_entity(ann, (uint32_t)strtoul(text + length, NULL, 10));
        bool is_control = same_type(code->on, RTK_TYPE(rtk_control));
        checks_note(ann->checked,
                    &(rtk_note){.kind = code->on ? RTK_NOTE_CALL_BEGIN : RTK_NOTE_VIEW_BEGIN,
                                .side = RTK_SIDE_LOCAL,
                                .code = code,
                                .data = &(rtk_control){entity},
                                .entity = is_control ? (rtk_entity){0} : entity});
    }
}

static void frame(const rtk_world *presented, const rtk_world *confirmed, const char *text) {
    begin(presented, confirmed);
    calls(text);
    end();
}

// The check reports both missing and extra calls, so this shows that exactly these are due.
#define EXPECT_DUE(presented, confirmed, text) (frame(presented, confirmed, text), EXPECT_FOUND(""))

// ---- Shown, Hidden and Control

static void declare_bodies(rtk_game *game) {
    HANDLER(game, "shown", rtk_shown, RTK_WITH(Body));
    HANDLER(game, "hidden", rtk_hidden, RTK_WITH(Body));
    LOCAL_CODE(game, "view", NULL, RTK_READ(Body));
}

DrivenTest(lifecycle, shown_and_hidden_follow_the_presented_world) {
    const rtk_world *first = open_with(declare_bodies);
    EXPECT_DUE(first, first, "shown 3, shown 1, shown 2, view 1");
    EXPECT_DUE(first, first, "");
    EXPECT_DUE(drive_step(ann, "mark 1"), first, "");
    const rtk_world *before = drive_step(ann, "strip 1, destroy 2");
    EXPECT_DUE(before, first, "hidden 1, hidden 2");
    EXPECT_DUE(drive_step(ann, "spawn 4"), first, "shown 4");
    drive_restore(ann, before);
    EXPECT_DUE(drive_step(ann, "spawn 5"), first, "hidden 4, shown 5");
    EXPECT_DUE(NULL, NULL, "hidden 3, hidden 5");
}

DrivenTest(lifecycle, a_call_that_is_missing_repeated_or_not_due_is_reported) {
    const rtk_world *first = open_with(declare_bodies);
    const char *second = drive_format("%s", entity_name(drive_entity(ann, 2)).text);
    frame(first, first, "shown 1");
    EXPECT_FOUND(FAILS("handler-missed", 11, "Shown|entity|shown"));
    EXPECT_MESSAGE(drive_format("\"ann\" never received Shown for %s in handler shown", second));
    frame(first, first, "shown 2");
    EXPECT_FOUND(FAILS("handler-not-due", 11, "Shown|entity|shown"));
    frame(drive_step(ann, "strip 2"), first, "hidden 2, hidden 2");
    EXPECT_FOUND(FAILS("handler-repeated", 12, "Hidden|entity|hidden"));
    EXPECT_MESSAGE(drive_format(
        "\"ann\" received Hidden for %s in handler hidden twice in one frame", second));
    drive_stop(ann, true);
    EXPECT_FOUND("lifecycle/handler-missed on ann: Hidden|entity|hidden");
    EXPECT_NUMBER(ann->copy->held_bytes, 0);
}

static void declare_filters(rtk_game *game) {
    HANDLER(game, "both", rtk_shown, RTK_WITH(Body), RTK_WITH(Mark));
    HANDLER(game, "bare", rtk_shown, RTK_WITHOUT(Mark), RTK_WITH(Body));
    HANDLER(game, "surely_bare", rtk_shown, RTK_WITHOUT(Mark), RTK_ONCE_VERIFIED);
    HANDLER(game, "surely_lost", rtk_hidden, RTK_WITH(Body), RTK_ONCE_VERIFIED);
}

DrivenTest(lifecycle, each_term_counts_in_the_world_that_its_handler_follows) {
    const rtk_world *first = open_with(declare_filters);
    const rtk_world *marked = drive_step(ann, "mark 1, mark 2, strip 2");
    const rtk_world *unmarked = drive_step(ann, "unmark 1, unmark 2, spawn 4");
    EXPECT_DUE(marked, first, "both 1, bare 3, surely_bare 1, surely_bare 2, surely_bare 3");
    EXPECT_DUE(marked, marked, "surely_lost 2");
    EXPECT_DUE(unmarked, marked, "bare 1, bare 4");
    EXPECT_DUE(unmarked, unmarked, "surely_bare 1, surely_bare 2, surely_bare 4");
}

static void declare_match(rtk_game *game) {
    HANDLER(game, "began", rtk_shown, RTK_READ(Tally));
    HANDLER(game, "ended", rtk_hidden, NO_TERMS);
}

DrivenTest(lifecycle, a_handler_that_selects_no_entity_follows_the_match) {
    const rtk_world *first = open_with(declare_match);
    EXPECT_DUE(NULL, NULL, "");
    EXPECT_DUE(first, first, "began 0");
    EXPECT_DUE(drive_step(ann, "spawn 4"), first, "");
    frame(NULL, NULL, "");
    EXPECT_FOUND("lifecycle/handler-missed on ann: Hidden||ended");
}

static void declare_orders(rtk_game *game) {
    HANDLER(game, "briefed", rtk_shown, RTK_READ(Orders), RTK_WITH(Mark));
    HANDLER(game, "dismissed", rtk_hidden, RTK_READ(Orders), RTK_ONCE_VERIFIED);
}

DrivenTest(lifecycle, a_handler_waits_for_the_restricted_singletons_that_it_reads) {
    open_with(declare_orders);
    const rtk_world *without = drive_step(ann, "mark 1");
    ann->lacks_orders = false;
    const rtk_world *with = drive_step(ann, "");
    EXPECT_DUE(with, with, "briefed 1");
    EXPECT_DUE(without, with, "");
    EXPECT_DUE(without, without, "dismissed 0");
    EXPECT_DUE(with, without, "briefed 1");
}

static void declare_control(rtk_game *game) {
    HANDLER(game, "control", rtk_control, NO_TERMS);
}

DrivenTest(lifecycle, control_is_due_at_the_start_and_for_each_confirmed_change) {
    const rtk_world *first = open_with(declare_control);
    drive_step(ann, "control 2 1");
    const rtk_world *in_control = drive_step(ann, "");
    EXPECT_DUE(first, first, "control 0");
    EXPECT_DUE(in_control, first, "");
    EXPECT_DUE(in_control, in_control, "control 2");
    const rtk_world *later = drive_step(ann, "destroy 2");
    frame(later, later, "");
    EXPECT_FOUND(FAILS("handler-missed", 14, "Control||control"));
    EXPECT_DUE(NULL, NULL, "");
}

// ---- The order within a frame

static void declare_steps(rtk_game *game) {
    declare_bodies(game);
    declare_control(game);
    HANDLER(game, "spawned", rtk_spawned, NO_TERMS);
    HANDLER(game, "gap", rtk_gap, NO_TERMS);
    HANDLER(game, "forgotten", rtk_forgotten, RTK_READ(Look));
}

DrivenTest(lifecycle, the_steps_of_a_frame_run_in_order) {
    static const struct {
        const char *name, *event;
        int step;
        bool is_local;
    } steps[] = {{"spawned", "Spawned", 0, false}, {"gap", "Gap", 0, false},
                 {"control", "Control", 1, false}, {"hidden", "Hidden", 2, false},
                 {"shown", "Shown", 3, false},     {"forgotten", "Forgotten", 4, false},
                 {"view", "a view", 5, false},     {"spawned", "Spawned", 6, true}};
    const rtk_world *first = open_with(declare_steps);
    for (size_t a = 0; a < RTK_COUNT_(steps); a++) {
        for (size_t b = 0; b < RTK_COUNT_(steps); b++) {
            begin(first, first);
            for (size_t i = 0; i < 2; i++) {
                lifecycle_note(ann->checked,
                               &(rtk_note){.kind = RTK_NOTE_CALL_BEGIN,
                                           .code = drive_declaration(ann, steps[i ? b : a].name),
                                           .data = &(rtk_control){.entity = {0}},
                                           .local = steps[i ? b : a].is_local});
            }
            const char *found = strstr(drive_findings(), "out-of-order");
            EXPECT_TEXT(found ? drive_format("%.*s", (int)strcspn(found, "\n"), found) : NULL,
                        steps[b].step < steps[a].step
                            ? drive_format("out-of-order at 11 on ann: %s|%s|%s|%s", steps[b].name,
                                           steps[b].event, steps[a].name, steps[a].event)
                            : NULL);
        }
    }
}

// ---- Local fields

static void declare_fields(rtk_game *game) {
    LOCAL_CODE(game, "view", NULL, RTK_WRITE(Look), RTK_WRITE(Tint));
    LOCAL_CODE(game, "noter", NULL, RTK_WRITE(Notes), RTK_WRITE(Memo));
}

static void note_fields(rtk_note_kind kind, const rtk_type *type, uint32_t id,
                        const uint32_t *value) {
    checks_note(ann->checked, &(rtk_note){.kind = kind,
                                          .side = RTK_SIDE_LOCAL,
                                          .type = type,
                                          .entity = drive_entity(ann, id),
                                          .data = value});
}

#define FIELDS(kind, T, id, value)                                                                 \
    note_fields(RTK_NOTE_FIELDS_##kind, RTK_TYPE(T), id, &(uint32_t){value})

// A view finds the first value in the fields, and leaves the second.
#define WRITE(T, id, before, after) write_fields(RTK_TYPE(T), id, before, after)
static void write_fields(const rtk_type *type, uint32_t id, uint32_t before, uint32_t after) {
    static uint32_t value;
    value = before;
    note_fields(RTK_NOTE_FIELDS_WRITTEN, type, id, &value);
    value = after;
    NOTE(ann, LOCAL, VIEW_END, .tick = 0);
    value = 0xdead;
}

DrivenTest(lifecycle, fields_have_their_defaults_and_then_what_was_last_written) {
    const rtk_world *first = open_with(declare_fields);
    begin(first, first);
    FIELDS(READ, Look, 1, 3);
    WRITE(Look, 1, 3, 4);
    WRITE(Tint, 1, 0, 5);
    WRITE(Look, 2, 3, 6);
    WRITE(Look, 1, 4, 7);
    FIELDS(READ, Look, 1, 7);
    FIELDS(READ, Tint, 1, 5);
    FIELDS(READ, Look, 2, 6);
    EXPECT_FOUND("");
    FIELDS(READ, Look, 1, 4);
    EXPECT_FOUND(FAILS("local-fields-changed", 11, "Look|entity"));
    EXPECT_TEXT(drive_last_finding()->detail, "Look.value is 4, not 7");
    WRITE(Notes, 0, 1, 2);
    EXPECT_FOUND(FAILS("local-fields-not-default", 11, "Notes|"));
    EXPECT_MESSAGE("\"ann\" has wrong values in the local fields Notes of the match: they were "
                   "never written, but aren't the defaults");
}

DrivenTest(lifecycle, fields_may_change_until_the_call_that_writes_them_ends) {
    open_with(declare_fields);
    const rtk_world *stripped = drive_step(ann, "strip 3");
    begin(stripped, stripped);
    uint32_t values[] = {3, 3};
    for (uint32_t i = 0; i < 4; i++) {
        note_fields(RTK_NOTE_FIELDS_WRITTEN, RTK_TYPE(Look), 1 + i % 2, &values[i % 2]);
        values[i % 2] += 10;
        note_fields(RTK_NOTE_FIELDS_READ, RTK_TYPE(Look), 1 + i % 2, &values[i % 2]);
    }
    NOTE(ann, LOCAL, CALL_END, .tick = 12);
    EXPECT_FOUND("");
    FIELDS(READ, Look, 1, 3);
    FIELDS(READ, Look, 2, 23);
    EXPECT_FOUND(FAILS("local-fields-changed", 12, "Look|entity"));

    uint32_t last = 3;
    note_fields(RTK_NOTE_FIELDS_WRITTEN, RTK_TYPE(Look), 3, &last);
    last = 8;
    FIELDS(RELEASED, Look, 3, 9);
    EXPECT_FOUND(FAILS("local-fields-changed", 12, "Look|entity"));
}

DrivenTest(lifecycle, only_written_fields_whose_component_is_in_neither_world_are_released) {
    const rtk_world *first = open_with(declare_fields);
    const rtk_world *stripped = drive_step(ann, "strip 1, strip 2, strip 3");
    begin(first, stripped);
    for (uint32_t id = 1; id <= 3; id++) {
        WRITE(Look, id, 3, 4);
    }
    FIELDS(READ, Tint, 1, 0);
    FIELDS(RELEASED, Look, 1, 4);
    EXPECT_FOUND(FAILS("forgot-presented", 11, "Look|entity"));
    EXPECT_MESSAGE(drive_format("\"ann\" released the local fields Look of %s, although their "
                                "component is still in the world on screen",
                                entity_name(drive_entity(ann, 1)).text));
    begin(stripped, first);
    FIELDS(RELEASED, Look, 2, 4);
    EXPECT_FOUND(FAILS("forgot-confirmed", 12, "Look|entity"));
    EXPECT_TRUE(strstr(drive_last_finding()->message, "is still in the confirmed world"));
    begin(stripped, stripped);
    FIELDS(RELEASED, Look, 3, 4);
    EXPECT_FOUND("");
    FIELDS(RELEASED, Look, 3, 4);
    EXPECT_FOUND(FAILS("forgot-unwritten", 12, "Look|entity"));
    FIELDS(RELEASED, Tint, 1, 0);
    EXPECT_FOUND(FAILS("forgot-unwritten", 12, "Tint|entity"));
    EXPECT_TRUE(strstr(drive_last_finding()->message, "never written, or were already released"));
    EXPECT_REACHED("fields-forgotten", 3);
}

#define STAYS(tick) FAILS("not-forgotten", tick, "Look|entity")

DrivenTest(lifecycle, fields_must_be_released_in_the_frame_that_loses_their_component) {
    const rtk_world *first = open_with(declare_fields);
    const rtk_world *stripped = drive_step(ann, "strip 1, strip 2, strip 3");
    begin(first, first);
    for (uint32_t id = 1; id <= 3; id++) {
        WRITE(Look, id, 3, 4);
    }
    end();
    EXPECT_DUE(stripped, first, "");
    EXPECT_DUE(stripped, first, "");
    frame(stripped, stripped, "");
    EXPECT_FOUND(STAYS(12) "\n" STAYS(12) "\n" STAYS(12));
    EXPECT_DUE(first, stripped, "");

    open_with(declare_fields);
    const rtk_world *destroyed = drive_step(ann, "destroy 1");
    EXPECT_DUE(destroyed, destroyed, "");
    begin(destroyed, destroyed);
    WRITE(Look, 1, 3, 4);
    WRITE(Look, 2, 3, 4);
    end();
    EXPECT_FOUND(STAYS(12));
}

DrivenTest(lifecycle, a_singletons_fields_last_as_long_as_the_client_has_it) {
    const rtk_world *without = open_with(declare_fields);
    ann->lacks_orders = false;
    const rtk_world *with = drive_step(ann, "");
    begin(with, with);
    WRITE(Memo, 0, 0, 1);
    WRITE(Notes, 0, 0, 1);
    end();
    frame(without, without, "");
    EXPECT_FOUND(FAILS("not-forgotten", 11, "Memo|"));
    FIELDS(RELEASED, Memo, 0, 1);
    drive_stop(ann, true);
    EXPECT_FOUND("lifecycle/not-forgotten on ann: Notes|");
    EXPECT_MESSAGE("\"ann\" never released the local fields Notes of the match, although their "
                   "component is gone");
}

static void declare_forgotten(rtk_game *game) {
    declare_fields(game);
    HANDLER(game, "first", rtk_forgotten, RTK_READ(Look));
    HANDLER(game, "second", rtk_forgotten, RTK_READ(Look));
    HANDLER(game, "untint", rtk_forgotten, RTK_READ(Tint));
}

DrivenTest(lifecycle, each_forgotten_handler_of_the_fields_runs_once_before_their_release) {
    static const char *const cases[][2] = {
        {"first 1, second 1", ""},
        {"first 1, second 1, untint 1", FAILS("forgot-unwritten", 12, "Tint|entity")},
        {"first 1, second 1, first 2", FAILS("forgot-presented", 12, "Look|entity")},
        {"second 1", FAILS("forgotten-not-once", 12, "entity|first")},
        {"first 1, second 1, second 1", FAILS("forgotten-not-once", 12, "entity|second")},
    };
    for (size_t i = 0; i < RTK_COUNT_(cases); i++) {
        open_with(declare_forgotten);
        const rtk_world *destroyed = drive_step(ann, "destroy 1");
        begin(destroyed, destroyed);
        WRITE(Look, 1, 3, 4);
        WRITE(Look, 2, 3, 4);
        calls(cases[i][0]);
        FIELDS(RELEASED, Look, 1, 4);
        end();
        EXPECT_FOUND(cases[i][1]);
    }
    EXPECT_TRUE(strstr(drive_last_finding()->message, "in handler second 2 times instead of once"));
}

// ---- Hot reloads

DrivenTest(lifecycle, old_code_must_shut_down_and_new_code_starts_afresh) {
    const rtk_world *first = open_with(declare_match);
    EXPECT_DUE(first, first, "began 0");
    checks_begin_reload(
        ann->checked, drive_build((editable_desc){.declare = declare_bodies, .has_secrets = true}));
    NOTE(ann, LOCAL, RELOAD, .tick = 11);
    checks_end_reload(ann->checked, true);
    EXPECT_FOUND("lifecycle/handler-missed on ann: Hidden||ended");
    EXPECT_DUE(first, first, "shown 1, shown 2, shown 3");
    EXPECT_REACHED("hot-reload", 1);
}
