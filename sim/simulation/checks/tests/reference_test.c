// The Reference check, and the copies of the game that it opens.
#include "checks/tests/driver.h"
#include "game/slots.h"

#include <string.h>

#define DESYNC(tick) "desync reference/worlds-differ at " #tick " on server: reference"

// Settles a tick whose record lacks the edits that the server made.
static void settle_unrecorded(const char *edits) {
    drive_step(server, edits);
    server->record.command_count = 0;
    NOTE_WORLD(server, SERVER, CONFIRMED, server->world);
}

DrivenTest(reference, follows_the_seeds_and_records_until_the_first_difference) {
    OPEN_EMPTY(.game.has_secrets = true);
    driver.secret_seed = 99;
    server = drive_server("server");
    drive_settle(server, "spawn 1, draw");
    EXPECT_FOUND("");
    EXPECT_NUMBER(driver.confirmed_count, 2);
    EXPECT_NUMBER(driver.settled_count, 2);
    EXPECT_TRUE(driver.confirmed.copy == driver.spare);
    EXPECT_TRUE(driver.confirmed.server_world == server->world);
    settle_unrecorded("noise 1");
    EXPECT_FOUND(DESYNC(12));
    EXPECT_TEXT(drive_last_finding()->field, "Tally.noise");
    drive_settle(server, "");
    EXPECT_FOUND("");
    EXPECT_NUMBER(driver.confirmed_count, 3);
}

DrivenTest(reference, continues_past_a_difference_in_an_ignored_field) {
    OPEN_MATCH(.ignored = "Tally.noise");
    settle_unrecorded("noise 1");
    EXPECT_FOUND("");
    settle_unrecorded("count 1");
    EXPECT_FOUND(DESYNC(12));
}

DrivenTest(reference, sets_up_the_first_world_itself) {
    OPEN_EMPTY();
    server = drive_start("server", true);
    drive_new_match(server);
    driver.seed++;
    drive_take_over(server, 0);
    EXPECT_FOUND(DESYNC(10));
    drive_settle(server, "");
    EXPECT_FOUND("");
}

DrivenTest(reference, starts_a_later_epoch_from_the_inherited_world) {
    OPEN_MATCH(.game.migrates = true);
    drive_settle(server, "spawn 1, count 5");
    drive_confirm(ann, "spawn 1, count 5");
    drive_take_over(ann, 1);
    server = ann;
    drive_settle(ann, "mark 1");
    EXPECT_FOUND("");
    settle_unrecorded("count 6");
    EXPECT_FOUND("desync reference/worlds-differ at 13 on ann: reference");
}

DrivenTest(reference, holds_no_more_memory_as_the_match_continues) {
    OPEN_MATCH();
    drive_settle_many(server, 20);
    size_t held_bytes = driver.spare->held_bytes;
    drive_settle_many(server, 20);
    EXPECT_NUMBER(driver.spare->held_bytes, held_bytes);
}

static time_t time_in_reference;

// The driver runs its own ticks outside any sandbox.
static void probe(rtk_tick *tick) {
    if (sandbox_current()) {
        time_in_reference = editable_time(NULL);
        if (tick->number == 13) {
            sandbox_fail(sandbox_current(), "planted", "a planted fault");
        }
    }
}

static void declare_probe(rtk_game *game) {
    RTK_SYSTEM(game, probe);
}

DrivenTest(reference, runs_in_virtual_time_and_reports_its_own_crash_once) {
    OPEN_MATCH(.game.declare = declare_probe);
    drive_settle(server, "");
    time_t before = time_in_reference;
    checks_set_time(driver.checks, 50000000);
    drive_settle(server, "");
    EXPECT_TRUE(time_in_reference - before >= 50 && time_in_reference - before <= 51);
    drive_settle_many(server, 2);
    EXPECT_FOUND("crash reference/planted at 13 on reference");
}

static void *refuse(void *context, size_t size) {
    (void)context, (void)size;
    return NULL;
}

DrivenTest(reference, says_when_it_runs_out_of_memory) {
    OPEN_EMPTY();
    driver.spare->allocator.allocate = refuse;
    server = drive_server("server");
    drive_settle(server, "");
    EXPECT_FOUND("reference/reference-out-of-memory at 10 on server");
}

static uint32_t slot_of_latest_reference(void) {
    return sandbox_get_environment(driver.confirmed.copy->box)->slot;
}

DrivenTest(reference, each_match_gets_a_fresh_copy_in_the_first_free_slot) {
    for (int run = 0; run < 2; run++) {
        OPEN_MATCH();
        EXPECT_NUMBER(slot_of_latest_reference(), SLOT_SPARE);
        driven *second = drive_server("second");
        EXPECT_NUMBER(slot_of_latest_reference(), SLOT_FIRST_REFERENCE);
        driven *third = drive_server("third");
        EXPECT_NUMBER(slot_of_latest_reference(), SLOT_FIRST_REFERENCE + 1);
        drive_host(third);
        EXPECT_NUMBER(slot_of_latest_reference(), SLOT_FIRST_REFERENCE + 1);
        drive_stop(second, false);
        drive_host(server);
        EXPECT_NUMBER(slot_of_latest_reference(), SLOT_FIRST_REFERENCE);
    }
}

DrivenTest(reference, a_second_match_has_the_environment_that_the_trace_stores) {
    OPEN_MATCH();
    drive_server("second");
    const sandbox_environment *stored = sandbox_get_environment(driver.spare->box);
    const sandbox_environment *second = sandbox_get_environment(driver.confirmed.copy->box);
    EXPECT_TRUE(second != stored && second->settings_seed == stored->settings_seed &&
                second->random_seed == stored->random_seed);
}

static void reload(editable_desc build) {
    checks_begin_reload(server->checked, drive_build(build));
    checks_end_reload(server->checked, true);
}

DrivenTest(reference, says_when_it_cannot_open_a_copy) {
    OPEN_MATCH();
    char *error = NULL;
    game_copy *in_the_way = game_copy_open(driver.spare->source, SLOT_FIRST_REFERENCE, &error);
    drive_settle(drive_server("second"), "");
    EXPECT_FOUND("reference/reference-not-started on second");
    EXPECT_TRUE(strstr(drive_last_finding()->message, "couldn't start: "));

    reload((editable_desc){.version = 2});
    rtk_match_add_version(server->match, server->checked->game);
    driver.version = 2;
    drive_settle(server, "");
    EXPECT_FOUND("reference/reference-not-started on server\n"
                 "desync reference/worlds-differ at 11 on server: reference");
    game_copy_close(in_the_way);
}

// Each build ages the match at its own pace, so the reference agrees only if it picks the same.
DrivenTest(reference, runs_the_same_build_of_each_version_as_the_server) {
    OPEN_EMPTY(.game = {.version = 1, .pace = 1});
    server = drive_start("server", true);
    reload((editable_desc){.version = 2, .pace = 2});
    reload((editable_desc){.version = 2, .pace = 3});
    reload((editable_desc){.version = 3, .pace = 4});
    drive_host(server);
    reload((editable_desc){.version = 4, .pace = 5});
    reload((editable_desc){.version = 4, .pace = 6});
    reload((editable_desc){.version = 3, .pace = 7});
    static const size_t given[] = {2, 1, 0, 4, 5, 6};
    for (size_t i = 0; i < RTK_COUNT_(given); i++) {
        rtk_match_add_version(server->match, server->checked->builds.items[given[i]]->game);
    }
    static const uint32_t versions[] = {0, 3, 2, 4, 4, 1, 2, 3, 1};
    for (size_t i = 0; i < RTK_COUNT_(versions); i++) {
        driver.version = versions[i];
        drive_settle(server, "");
    }
    EXPECT_FOUND("");
    // The spare has the first build, and the others each have one copy.
    EXPECT_NUMBER(driver.checks->reference_slots, 7);
    drive_leave(server);
    EXPECT_NUMBER(driver.checks->reference_slots, 0);
}
