// The Ledger check for events. Each letter stands for a Ping with that value, for no entity.
#include "checks/tests/driver.h"

#include <stdlib.h>
#include <string.h>

#define FAILS(code, tick, handler) "ledger/" code " at " #tick " on ann: Ping||" handler
#define DIFFER(tick) "desync ledger/events-differ at " #tick " on ann: server"

enum {
    FIRST_TICK = 10,
    LAST_TICK = 16
};

static const rtk_world *worlds[LAST_TICK + 1]; // ann's, by tick

static void declare_plain(rtk_game *game) {
    HANDLER(game, "plain", Ping, NO_TERMS);
    RTK_ON(game, Ping, editable_ignore_tick);
    rtk_add_system(game, &(rtk_system_desc){.struct_size = sizeof(rtk_system_desc),
                                            .name = "on_pong",
                                            .run = editable_ignore_tick,
                                            .on = RTK_TYPE(Pong)});
}

static void declare_fated(rtk_game *game) {
    HANDLER(game, "fated", Ping, RTK_WITH_FATE);
}

static void declare_verified(rtk_game *game) {
    HANDLER(game, "verified", Ping, RTK_ONCE_VERIFIED);
    HANDLER(game, "gap", rtk_gap, NO_TERMS);
}

static void declare_all(rtk_game *game) {
    declare_plain(game);
    declare_verified(game);
}

static void make_worlds(void) {
    worlds[FIRST_TICK] = ann->world;
    for (uint32_t tick = FIRST_TICK + 1; tick <= LAST_TICK; tick++) {
        worlds[tick] = drive_step(ann, "");
    }
}

static void open_with(void (*declare)(rtk_game *game)) {
    OPEN_MATCH(.game.declare = declare);
    make_worlds();
}

// A capital letter is a Pong, and one after '#' is restricted.
static void run_tick(driven *machine, rtk_side side, uint32_t tick, const char *events) {
    checks_note(machine->checked,
                &(rtk_note){.kind = RTK_NOTE_TICK_BEGIN, .side = side, .tick = tick});
    for (; *events; events++) {
        bool restricted = *events == '#';
        events += restricted;
        checks_note(machine->checked,
                    &(rtk_note){.kind = RTK_NOTE_EVENT,
                                .side = side,
                                .tick = tick,
                                .type = *events < 'a' ? RTK_TYPE(Pong) : RTK_TYPE(Ping),
                                .data = &(Ping){(uint8_t)*events},
                                .world = machine->world,
                                .restricted = restricted});
    }
}

static void predict(uint32_t tick, const char *events) {
    run_tick(ann, RTK_SIDE_CLIENT, tick, events);
}

static void settle(const char *events) {
    run_tick(server, RTK_SIDE_SERVER, rtk_world_tick(server->world) + 1, events);
    NOTE_WORLD(server, SERVER, CONFIRMED, drive_step(server, ""));
}

// The server settles its next tick with these events, and ann confirms it without running it again.
static void confirm(const char *events) {
    settle(events);
    NOTE_WORLD(ann, CLIENT, CONFIRMED, worlds[rtk_world_tick(server->world)]);
}

static void skip_to(uint32_t tick) {
    drive_settle_many(server, tick - rtk_world_tick(server->world));
    NOTE_WORLD(ann, CLIENT, WORLD, worlds[tick]);
}

// A call is "HANDLER TICK LETTER", and then optionally the event's id and the initial of its fate.
// A gap is "gap FIRST LAST".
static void call(const char *text) {
    char *rest = strchr(text, ' ');
    rtk_note note = {.kind = RTK_NOTE_CALL_BEGIN, .side = RTK_SIDE_LOCAL};
    note.code = drive_declaration(ann, drive_format("%.*s", (int)(rest - text), text));
    note.tick = (uint32_t)strtoul(rest, &rest, 10);
    Ping ping = {(uint8_t)rest[1]};
    rtk_gap gap = {note.tick, (uint32_t)strtoul(rest, NULL, 10)};
    note.data = gap.last_tick ? (void *)&gap : &ping;
    if (!gap.last_tick && rest[2] == ' ') {
        note.number = strtoul(rest + 2, &rest, 10);
        note.fate = *rest == 'c'   ? RTK_CONFIRMED
                    : *rest == 'r' ? RTK_RETRACTED
                    : *rest == 'u' ? RTK_UNKNOWN
                                   : RTK_HEARD;
    }
    checks_note(ann->checked, &note);
}

// Presents this tick, or with 0 tears the match down. The calls have commas between them.
static void frame(uint32_t tick, const char *calls) {
    NOTE(ann, LOCAL, FRAME_BEGIN, .tick = tick, .world = tick ? worlds[tick] : NULL);
    for (; *(calls += strspn(calls, ", ")); calls += strcspn(calls, ",")) {
        call(calls);
    }
    NOTE(ann, LOCAL, FRAME_END, .tick = tick);
}

// ---- Predicted handlers

DrivenTest(events, a_handler_receives_each_event_of_the_current_ticks_once) {
    static const char *const cases[][2] = {
        {"plain 11 a, plain 11 b, plain 11 a, plain 12 a", ""},
        {"plain 12 a, plain 11 b, plain 11 a, plain 11 a", ""},
        {"plain 11 a, plain 11 b, plain 12 a", FAILS("event-missed", 11, "plain")},
        {"plain 11 a, plain 11 a, plain 12 a", FAILS("event-missed", 11, "plain")},
        {"plain 11 a, plain 11 a, plain 11 b", FAILS("event-missed", 12, "plain")},
        {"plain 11 a, plain 11 b, plain 11 a, plain 12 a, plain 12 a",
         FAILS("event-too-often", 12, "plain")},
        {"plain 11 a, plain 11 b, plain 11 a, plain 12 b, plain 12 a",
         FAILS("event-too-often", 12, "plain")},
        {"plain 10 a, plain 11 a, plain 11 b, plain 11 a, plain 12 a",
         FAILS("event-too-often", 10, "plain")},
        {"plain 11 a, plain 11 b, plain 11 a, plain 12 a, plain 13 a",
         FAILS("event-too-often", 13, "plain")},
    };
    for (size_t i = 0; i < RTK_COUNT_(cases); i++) {
        open_with(declare_plain);
        predict(11, "aba");
        predict(12, "a#cP");
        frame(12, cases[i][0]);
        EXPECT_FOUND(cases[i][1]);
        frame(12, "");
        EXPECT_FOUND("");
    }
    EXPECT_MESSAGE("\"ann\" received event Ping for the match in handler plain more times than it "
                   "was emitted");
    EXPECT_TEXT(drive_last_finding()->system, "plain");
}

DrivenTest(events, those_of_undone_ticks_are_not_due) {
    open_with(declare_plain);
    predict(11, "a");
    predict(12, "bc");
    predict(13, "d");
    NOTE_WORLD(ann, CLIENT, ROLLBACK, worlds[11]);
    frame(11, "plain 11 a, plain 12 c");
    EXPECT_FOUND(FAILS("event-too-often", 12, "plain"));
    predict(12, "e");
    predict(13, "f");
    predict(12, "g");
    frame(12, "plain 12 g");
    EXPECT_FOUND("");
}

DrivenTest(events, a_replay_makes_only_its_new_events_due) {
    open_with(declare_plain);
    predict(11, "a");
    predict(13, "c");
    predict(14, "d");
    frame(14, "plain 11 a, plain 13 c, plain 14 d");
    EXPECT_REACHED("event-heard-late", 0);
    EXPECT_REACHED("event-replayed", 0);
    predict(11, "aa");
    predict(12, "b");
    predict(13, "c");
    predict(14, "e");
    predict(15, "f");
    EXPECT_REACHED("event-replayed", 2);
    frame(15, "plain 11 a, plain 12 b, plain 14 e, plain 15 f");
    EXPECT_FOUND("");
    EXPECT_REACHED("event-heard-late", 3);
    predict(15, "fg");
    frame(15, "");
    EXPECT_FOUND(FAILS("event-missed", 15, "plain"));
    EXPECT_MESSAGE("\"ann\" never received event Ping for the match in handler plain");
}

static void declare_with_terms(rtk_game *game) {
    HANDLER(game, "marked", Ping, RTK_WITH(Body), RTK_WITH(Mark));
    HANDLER(game, "unmarked", Ping, RTK_WITHOUT(Mark));
    HANDLER(game, "ordered", Ping, RTK_READ(Orders));
    HANDLER(game, "surely_marked", Ping, RTK_WITH(Mark), RTK_ONCE_VERIFIED);
}

static void ping_entity(driven *machine, rtk_side side, uint32_t tick, uint32_t id) {
    checks_note(machine->checked, &(rtk_note){.kind = RTK_NOTE_EVENT,
                                              .side = side,
                                              .tick = tick,
                                              .type = RTK_TYPE(Ping),
                                              .data = &(Ping){1},
                                              .entity = drive_entity(machine, id),
                                              .world = machine->world});
}

static void call_for(const char *name, uint32_t tick, uint32_t id) {
    NOTE(ann, LOCAL, CALL_BEGIN, .tick = tick, .code = drive_declaration(ann, name),
         .data = &(Ping){1}, .entity = drive_entity(ann, id));
}

DrivenTest(events, an_event_is_due_only_to_the_handlers_whose_terms_it_meets) {
    OPEN_MATCH(.game = {.declare = declare_with_terms, .has_secrets = true});
    drive_settle(server, "spawn 1 2");
    drive_confirm(ann, "spawn 1 2");
    drive_step(ann, "mark 1");
    drive_step(server, "mark 1");
    for (uint32_t id = 0; id <= 2; id++) {
        ping_entity(ann, RTK_SIDE_CLIENT, 12, id);
        ping_entity(server, RTK_SIDE_SERVER, 12, id);
    }
    NOTE_WORLD(server, SERVER, CONFIRMED, server->world);
    NOTE_WORLD(ann, CLIENT, CONFIRMED, ann->world);
    ann->lacks_orders = false;
    drive_step(ann, "");
    ping_entity(ann, RTK_SIDE_CLIENT, 13, 0);
    EXPECT_REACHED("event-replayed", 0);

    NOTE_WORLD(ann, LOCAL, FRAME_BEGIN, ann->world);
    call_for("marked", 12, 1);
    call_for("unmarked", 12, 2);
    call_for("surely_marked", 12, 1);
    call_for("ordered", 13, 0);
    EXPECT_FOUND("");
    call_for("marked", 12, 2);
    EXPECT_FOUND("ledger/event-too-often at 12 on ann: Ping|entity|marked");
    NOTE(ann, LOCAL, FRAME_END, .tick = 13);
    EXPECT_FOUND("");
}

static void declare_spawned(rtk_game *game) {
    HANDLER(game, "spawned", rtk_spawned, NO_TERMS);
}

DrivenTest(events, those_of_local_entities_are_not_followed) {
    open_with(declare_spawned);
    NOTE_WORLD(ann, LOCAL, FRAME_BEGIN, worlds[11]);
    NOTE(ann, LOCAL, CALL_BEGIN, .tick = 11, .code = drive_declaration(ann, "spawned"),
         .local_entity = {1, 1});
    NOTE(ann, LOCAL, EVENT, .tick = 11, .type = RTK_TYPE(rtk_spawned), .local = true);
    NOTE(ann, LOCAL, FRAME_END, .tick = 11);
    EXPECT_FOUND("");
}

// ---- Fates

#define WRONG(fate) FAILS("fate-wrong-" fate, 11, "fated")

DrivenTest(events, each_received_event_gets_its_true_fate_once) {
    static const struct {
        const char *truth; // the events of the confirmed tick, or NULL if it stays predicted
        const char *calls, *found;
        uint32_t retracted;
    } cases[] = {
        {"aa", "fated 11 a 1c, fated 11 a 2c", "", 0},
        {"a", "fated 11 a 2c, fated 11 a 1r", "", 1},
        {"", "fated 11 a 1r, fated 11 a 2r", "", 1},
        {NULL, "", "", 0},
        {NULL, "fated 11 a 1c", WRONG("confirmed"), 0},
        {NULL, "fated 11 a 1u", WRONG("unknown"), 0},
        {"aa", "fated 11 a 1c, fated 11 a 2r", WRONG("retracted"), 0},
        {"a", "fated 11 a 1c, fated 11 a 2c", WRONG("confirmed"), 1},
        {"a", "fated 11 a 1r, fated 11 a 2r", WRONG("retracted"), 1},
        {"aa", "fated 11 a 2c", FAILS("fate-missed", 11, "fated"), 0},
        {"aa", "fated 11 a 1c, fated 11 a 1c, fated 11 a 2c", FAILS("fate-unexpected", 11, "fated"),
         0},
        {"aa", "fated 11 a 1c, fated 11 a 2c, fated 11 a 2c", FAILS("fate-unexpected", 11, "fated"),
         0},
        {NULL, "fated 11 a 3c", FAILS("fate-unexpected", 11, "fated"), 0},
        {NULL, "fated 11 b 1c", FAILS("fate-unexpected", 11, "fated"), 0},
        {"", "fated 11 a 1r, fated 11 a 2u", WRONG("unknown"), 1},
    };
    for (size_t i = 0; i < RTK_COUNT_(cases); i++) {
        open_with(declare_fated);
        predict(11, "aa");
        frame(11, "fated 11 a 1, fated 11 a 2");
        if (cases[i].truth) {
            if (strcmp(cases[i].truth, "aa") != 0) {
                predict(11, cases[i].truth);
            }
            confirm(cases[i].truth);
        }
        frame(11, cases[i].calls);
        frame(11, "");
        EXPECT_FOUND(cases[i].found);
        EXPECT_REACHED("event-retracted", cases[i].retracted);
        EXPECT_REACHED("event-unknown", 0);
    }
    EXPECT_MESSAGE("\"ann\" received the wrong outcome for the predicted event Ping for the match "
                   "in handler fated: it was reported as unknown");
}

DrivenTest(events, a_handler_that_didnt_ask_gets_no_fate) {
    open_with(declare_plain);
    predict(11, "ab");
    confirm("ab");
    frame(11, "plain 11 a 1, plain 11 b 2, plain 11 a 1c");
    EXPECT_FOUND(FAILS("fate-unexpected", 11, "plain"));
}

DrivenTest(events, a_gap_makes_the_fate_of_its_ticks_unknown) {
    static const char *const cases[][2] = {
        {"fated 11 a 1c, fated 12 b 2u, fated 13 c 3u", ""},
        {"fated 11 a 1c, fated 12 b 2u, fated 13 c 3r", FAILS("fate-wrong-retracted", 13, "fated")},
        {"fated 11 a 1c, fated 12 b 2u", FAILS("fate-missed", 13, "fated")},
        {"fated 11 a 1c, fated 12 b 2u, fated 13 c 3u, fated 14 d 4u",
         FAILS("fate-wrong-unknown", 14, "fated")},
        {"fated 11 a 1c, fated 12 b 2u, fated 13 c 3u, fated 13 y 5, fated 13 y 5u", ""},
    };
    for (size_t i = 0; i < RTK_COUNT_(cases); i++) {
        open_with(declare_fated);
        predict(11, "a");
        predict(12, "b");
        predict(13, "c");
        predict(14, "d");
        frame(14, "fated 11 a 1, fated 12 b 2, fated 13 c 3, fated 14 d 4");
        predict(13, "xy");
        predict(14, "dz");
        confirm("a");
        skip_to(13);
        frame(13, cases[i][0]);
        EXPECT_FOUND(cases[i][1]);
        EXPECT_REACHED("event-unknown", i == 4 ? 3 : 2);
        EXPECT_REACHED("event-retracted", 0);
    }
}

DrivenTest(events, a_match_that_ends_is_accounted_for_in_its_teardown) {
    open_with(declare_fated);
    for (int match = 0; match < 2; match++) {
        predict(11, "a");
        predict(12, "b");
        frame(12, "fated 11 a 1, fated 12 b 2");
        drive_leave(ann);
        drive_leave(ann);
        NOTE_WORLD(ann, CLIENT, WORLD, worlds[10]);
        predict(11, "c");
        frame(0, match ? "fated 11 a 1u" : "fated 11 a 1u, fated 12 b 2u");
        EXPECT_FOUND(match ? FAILS("fate-missed", 12, "fated") : "");
    }
    frame(11, "fated 11 c 3");
    EXPECT_REACHED("event-heard-late", 0);
}

// ---- Verified handlers

DrivenTest(events, a_verified_handler_receives_the_confirmed_events_and_gaps_in_order) {
#define IN_ORDER "verified 11 a, verified 11 b, verified 12 a, gap 13 14"
    static const char *const cases[][2] = {
        {IN_ORDER, ""},
        {IN_ORDER ", verified 15 c", FAILS("event-repeated", 15, "verified")},
        {IN_ORDER ", gap 13 14", "ledger/event-repeated at 13 on ann: Gap||gap"},
        {"verified 11 a", FAILS("event-missed", 11, "verified")},
        {"verified 11 a, verified 11 b, verified 12 a",
         "ledger/event-missed at 14 on ann: Gap||gap"},
        {"verified 11 b, " IN_ORDER, FAILS("event-out-of-order", 11, "verified|Ping||verified")},
        {"verified 11 a, verified 11 b, verified 12 a, gap 12 14, gap 13 14",
         "ledger/event-out-of-order at 14 on ann: Gap||gap|Gap||gap"},
        {"verified 12 a, " IN_ORDER, FAILS("event-out-of-order", 12, "verified|Ping||verified")},
    };
    for (size_t i = 0; i < RTK_COUNT_(cases); i++) {
        open_with(declare_verified);
        predict(11, "x");
        predict(11, "ab");
        predict(12, "a");
        predict(13, "y");
        confirm("ab");
        confirm("a");
        skip_to(14);
        skip_to(14); // a repair, which skips nothing
        predict(15, "c");
        frame(15, cases[i][0]);
        EXPECT_FOUND(cases[i][1]);
        confirm("c");
        frame(15, "verified 15 c");
        EXPECT_FOUND("");
    }
    EXPECT_MESSAGE("\"ann\" received event Ping for the match in handler verified out of order: "
                   "expected event Ping for the match in handler verified from tick 11");
}

// Only this check is given the notes, so that the ticks need no worlds.
static void note_directly(rtk_note_kind kind, uint32_t tick) {
    events_note(ann->checked, &(rtk_note){.kind = kind,
                                          .tick = tick,
                                          .type = RTK_TYPE(Ping),
                                          .data = &(Ping){'a'},
                                          .world = worlds[10]});
}

DrivenTest(events, confirmed_ones_may_be_dropped_once_more_than_16384_ticks_await_a_frame) {
    for (uint32_t ticks = 16384; ticks <= 16385; ticks++) {
        open_with(declare_all);
        drive_leave(ann);
        note_directly(RTK_NOTE_EVENT, 11);
        note_directly(RTK_NOTE_CONFIRMED, 11);
        for (uint32_t tick = 12; tick < 11 + ticks; tick++) {
            note_directly(RTK_NOTE_EVENT, tick);
        }
        note_directly(RTK_NOTE_ROLLBACK, 13);
        frame(13, "plain 5 a, plain 11 b, gap 12 13, plain 12 a, plain 12 a");
        EXPECT_FOUND(ticks == 16384
                         ? "ledger/event-too-often at 5 on ann: Ping||plain\n"
                           "ledger/event-too-often at 11 on ann: Ping||plain\n"
                           "ledger/event-out-of-order at 11 on ann: Gap||gap|Ping||verified\n"
                           "ledger/event-too-often at 12 on ann: Ping||plain\n"
                           "ledger/event-missed at 11 on ann: Ping||plain\n"
                           "ledger/event-missed at 13 on ann: Ping||plain\n"
                           "ledger/event-missed at 11 on ann: Ping||verified"
                         : "ledger/event-too-often at 12 on ann: Ping||plain\n"
                           "ledger/event-missed at 13 on ann: Ping||plain");
    }
}

// ---- Hot reloads

static void begin_reload(void (*declare)(rtk_game *game)) {
    checks_begin_reload(ann->checked, drive_build((editable_desc){.declare = declare}));
}

static void end_reload(void) {
    NOTE(ann, LOCAL, RELOAD, .tick = 0);
    checks_end_reload(ann->checked, true);
}

DrivenTest(events, new_code_receives_no_prediction_that_was_presented_to_the_old) {
    open_with(declare_fated);
    predict(11, "a");
    predict(12, "b");
    frame(12, "fated 11 a 1, fated 12 b 2");
    begin_reload(declare_all);
    frame(0, "fated 11 a 1u, fated 12 b 2u");
    end_reload();
    predict(11, "a");
    confirm("a");
    predict(12, "b");
    predict(13, "c");
    frame(13, "verified 11 a, plain 13 c");
    EXPECT_FOUND("");

    drive_leave(ann);
    frame(0, "");
    skip_to(11);
    predict(12, "d");
    frame(12, "plain 12 d");
    EXPECT_FOUND("");
}

static void declare_pong(rtk_game *game) {
    HANDLER(game, "pong", Pong, NO_TERMS);
}

DrivenTest(events, new_code_may_handle_a_type_that_the_first_build_did_not) {
    open_with(declare_plain);
    frame(13, "");
    predict(11, "a");
    confirm("a");
    drive_leave(ann);
    skip_to(11);
    predict(12, "b");
    begin_reload(declare_pong);
    end_reload();
    predict(12, "Pa#Q");
    confirm("aP");
    frame(12, "pong 12 P");
    EXPECT_FOUND("");
}

DrivenTest(events, a_reload_ends_no_match_if_it_is_refused_or_there_is_none) {
    open_with(declare_fated);
    predict(11, "a");
    begin_reload(declare_fated);
    checks_end_reload(ann->checked, false);
    frame(11, "fated 11 a 1");
    drive_leave(ann);
    begin_reload(declare_fated);
    frame(0, "fated 11 a 1u");
    end_reload();
    EXPECT_FOUND("");
}

// ---- Comparing with the server

DrivenTest(events, a_confirmed_tick_has_the_servers_handled_public_events_in_order) {
    static const char *const cases[][3] = {
        {"ab", "ab", ""},        {"a#bP", "Qa#c", ""},    {"a", "", DIFFER(11)},
        {"", "a", DIFFER(11)},   {"a", "b", DIFFER(11)},  {"ab", "ba", DIFFER(11)},
        {"a", "aa", DIFFER(11)}, {"ab", "a", DIFFER(11)},
    };
    for (size_t i = 0; i < RTK_COUNT_(cases); i++) {
        open_with(declare_plain);
        predict(11, "z");
        predict(11, cases[i][1]);
        confirm(cases[i][0]);
        EXPECT_FOUND(cases[i][2]);
    }
    EXPECT_MESSAGE(
        "\"ann\" has the same state as \"server\", but emitted different events (1 here, "
        "2 on the server)");
    EXPECT_TEXT(drive_last_finding()->cause, "unknown");
}

DrivenTest(events, the_servers_are_kept_for_a_client_less_than_1023_ticks_behind) {
    open_with(declare_plain);
    settle("a");
    settle("b");
    drive_settle_many(server, 1022);
    NOTE_WORLD(ann, CLIENT, CONFIRMED, worlds[11]);
    NOTE_WORLD(ann, CLIENT, CONFIRMED, worlds[12]);
    EXPECT_FOUND(DIFFER(12));
    drive_receive(ann, server->world, 0);
    settle("c");
    predict(1035, "c");
    drive_confirm(ann, "");
    EXPECT_FOUND("");
}

DrivenTest(events, a_headless_client_is_compared_with_the_server_but_is_due_nothing) {
    OPEN_EMPTY(.game.declare = declare_all);
    server = drive_server("server");
    ann = drive_start("ann", true);
    drive_join(ann, server, 0);
    make_worlds();
    predict(11, "a");
    skip_to(12);
    predict(13, "b");
    predict(14, "c");
    predict(15, "d");
    predict(16, "e");
    begin_reload(declare_all);
    checks_end_reload(ann->checked, true);
    confirm("b");
    confirm("c");
    frame(16, "");
    EXPECT_FOUND("");
    confirm("x");
    EXPECT_FOUND(DIFFER(15));
}
