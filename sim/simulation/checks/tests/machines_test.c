// A machine's life as the checks see it: its errors, its resources, its reloads and its end.
#include "checks/report.h"
#include "checks/tests/driver.h"

#include <string.h>

// ---- Errors and findings

DrivenTest(machines, misuse_and_broken_invariants_are_findings_except_in_predicted_ticks) {
    static const rtk_declaration code = {.name = "steer"};
    OPEN_MATCH();
    NOTE(server, SERVER, ERROR, .tick = 11, .text = "bad call", .code = &code);
    EXPECT_FOUND("runtime/runtime-error at 11 on server: bad call");
    EXPECT_MESSAGE("\"server\": bad call");
    EXPECT_TEXT(drive_last_finding()->system, "steer");
    EXPECT_TEXT(drive_last_finding()->location, "steer");
    NOTE(ann, CLIENT, INVARIANT, .tick = 12, .text = "too fast", .code = &code);
    EXPECT_FOUND("game/game-invariant at 12 on ann: too fast");
    EXPECT_MESSAGE("\"ann\" in steer: too fast");
    NOTE(ann, CLIENT, INVARIANT, .text = "too fast", .predicted = true);
    NOTE(ann, CLIENT, ERROR, .text = "bad call", .predicted = true);
    EXPECT_FOUND("");
    NOTE(ann, LOCAL, INVARIANT, .tick = 13, .text = "too dark", .predicted = true);
    EXPECT_FOUND("game/game-invariant at 13 on ann: too dark");
    EXPECT_MESSAGE("\"ann\": too dark");
    drive_leave(ann);
    NOTE(ann, LOCAL, ERROR, .tick = 13, .text = "bad call");
    EXPECT_FOUND("runtime/runtime-error on ann: bad call");
}

DrivenTest(machines, a_message_starts_with_the_machine_and_a_long_subject_is_cut) {
    OPEN_MATCH();
    const char *line = drive_format("%600s", "x");
    check_fail(ann->checked, violation("test", 5, "code", SUBJECT("a", "", "b")), ": %d", 7);
    EXPECT_FOUND("test/code at 5 on ann: a||b");
    EXPECT_MESSAGE("\"ann\": 7");
    EXPECT_NUMBER(strlen(SUBJECT(line, line, line, line)), 1023);
}

// ---- Resources

#define ACQUIRE(name, id, when)                                                                    \
    NOTE(ann, LOCAL, ACQUIRED, .text = (name), .number = (id), .tick = (when))
#define RELEASE(name, id) NOTE(ann, LOCAL, RELEASED, .text = (name), .number = (id), .tick = 20)

DrivenTest(machines, a_resource_is_released_as_often_as_it_was_acquired) {
    OPEN_MATCH();
    ACQUIRE("sound", 1, 11);
    ACQUIRE("sound", 1, 12);
    ACQUIRE("sprite", 1, 12);
    RELEASE("sound", 2);
    EXPECT_FOUND("ledger/resource-not-held at 20 on ann: sound");
    EXPECT_MESSAGE("\"ann\" released the resource sound 2 twice, or without having acquired it");
    RELEASE("sound", 1);
    RELEASE("sound", 1);
    EXPECT_FOUND("");
    RELEASE("sound", 1);
    EXPECT_FOUND("ledger/resource-not-held at 20 on ann: sound");
    RELEASE("sprite", 1);
    drive_stop(ann, true);
    EXPECT_FOUND("");
}

DrivenTest(machines, the_leak_with_the_lowest_id_is_named_and_all_are_counted) {
    OPEN_MATCH();
    static const uint32_t ids[] = {5, 3, 8, 2, 4, 9, 2, 7};
    for (uint32_t i = 0; i < RTK_COUNT_(ids); i++) {
        ACQUIRE("sound", ids[i], 11 + i);
    }
    drive_stop(ann, true);
    EXPECT_FOUND("ledger/resource-leaked at 14 on ann: sound");
    EXPECT_MESSAGE("\"ann\" acquired sound 2 and never released it (8 leaked in total)");
}

// ---- Matches and reloads

DrivenTest(machines, only_becoming_idle_ends_a_match_and_its_notes_are_then_ignored) {
    OPEN_MATCH();
    NOTE(server, LOCAL, STATE, .number = RTK_PLAYING);
    NOTE(ann, LOCAL, STATE, .number = RTK_RECONNECTING);
    drive_settle(server, "");
    drive_confirm(ann, "");
    EXPECT_NUMBER(driver.settled_count, 2);
    drive_leave(server);
    drive_settle(server, "");
    drive_settle(ann, "");
    EXPECT_NUMBER(driver.settled_count, 2);
}

DrivenTest(machines, a_reload_counts_once_if_it_is_accepted_by_a_running_machine) {
    OPEN_MATCH();
    game_copy *rebuilt = drive_build((editable_desc){.version = 2});
    checks_begin_reload(server->checked, rebuilt);
    checks_end_reload(server->checked, false);
    EXPECT_REACHED("hot-reload", 0);
    checks_begin_reload(server->checked, rebuilt);
    checks_end_reload(server->checked, true);
    EXPECT_REACHED("hot-reload", 1);
    EXPECT_TRUE(server->checked->game == rebuilt->game);
    checks_begin_reload(ann->checked, rebuilt);
    drive_stop(ann, false);
    checks_end_reload(ann->checked, true);
    EXPECT_REACHED("hot-reload", 1);
}

// ---- The end

static void declare_hidden(rtk_game *game) {
    HANDLER(game, "hidden", rtk_hidden, NO_TERMS);
}

// Each check that keeps a client's worlds has some.
static void open_in_mid_play(void) {
    OPEN_MATCH(.game = {.declare = declare_hidden, .has_secrets = true});
    const rtk_world *first = ann->world;
    drive_settle(server, "");
    drive_confirm(ann, "");
    NOTE_WORLD(ann, CLIENT, TICK_END, ann->world);
    NOTE_WORLD(ann, CLIENT, ROLLBACK, first);
    NOTE(ann, LOCAL, FRAME_BEGIN, .tick = 11, .world = ann->world, .confirmed = first);
    ACQUIRE("sound", 1, 11);
}

DrivenTest(machines, nothing_is_required_of_one_that_crashed_and_its_worlds_are_released) {
    open_in_mid_play();
    checks_machine_stopped(ann->checked, false);
    drive_stop(server, true);
    checks_finish(driver.checks);
    EXPECT_FOUND("");
    EXPECT_NUMBER(drive_unload(ann), 0);

    open_in_mid_play(); // the checks are destroyed while both machines run
}

DrivenTest(machines, memory_that_outlives_a_clean_stop_is_a_leak) {
    OPEN_MATCH();
    drive_settle(server, "");
    drive_stop(server, true);
    checks_machine_stopped(ann->checked, true);
    checks_finish(driver.checks);
    EXPECT_FOUND("ledger/runtime-memory-leaked on ann");
    EXPECT_MESSAGE(
        drive_format("\"ann\" shut down, but the runtime never freed %zu bytes of its memory",
                     ann->copy->held_bytes));
}

DrivenTest(machines, a_load_that_lost_state_is_reported_at_the_end) {
    for (int forgets = 0; forgets <= 1; forgets++) {
        OPEN_MATCH(.adapter = DESCRIBED_GAUGE_GAME, .option = forgets ? "forgets" : NULL);
        drive_settle(server, "");
        const rtk_world *saved = drive_step(ann, "");
        drive_step(ann, "");
        drive_restore(ann, saved);
        drive_stop(ann, true);
        drive_stop(server, true);
        checks_finish(driver.checks);
        EXPECT_FOUND(forgets ? "desync loads/ at 11 on ann" : "");
    }
}

static void crash(rtk_game *game) {
    (void)game;
    sandbox_fail(sandbox_current(), "planted", "a planted fault");
}

DrivenTest(machines, a_game_that_faults_as_it_is_declared_has_played_nothing) {
    OPEN_EMPTY(.game.declare = crash);
    checks_finish(driver.checks);
    EXPECT_FOUND("expectation reach/no-tick-played");
}
