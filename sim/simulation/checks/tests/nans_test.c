// The warning of the first NaN that enters a match.
#include "checks/tests/driver.h"

#include <fenv.h>
#include <xmmintrin.h>

#define WARNING(tick, rest) "a NaN entered the match at tick " #tick ": " rest
#define EXPECT_WARNING(text) EXPECT_TEXT(only_warning(), text)

static const char *only_warning(void) {
    EXPECT_TRUE(driver.result.warnings.count <= 1);
    return driver.result.warnings.count ? driver.result.warnings.items[0] : NULL;
}

static bool is_flag_raised(void) {
    return _mm_getcsr() & FE_INVALID;
}

static void set_flag(bool raised) {
    _mm_setcsr((_mm_getcsr() & ~(unsigned)FE_INVALID) | (raised ? FE_INVALID : 0));
}

// Match code that leaves this world, and may do an invalid operation.
static void call_on(rtk_side side, const char *name, bool is_invalid, const rtk_world *world) {
    rtk_declaration code = {.name = name};
    rtk_note note = {.kind = RTK_NOTE_CALL_BEGIN, .side = side, .code = &code, .world = world};
    checks_note(server->checked, &note);
    set_flag(is_invalid || is_flag_raised());
    note.kind = RTK_NOTE_CALL_END;
    checks_note(server->checked, &note);
}

static void call(const char *name, bool is_invalid, const rtk_world *world) {
    call_on(RTK_SIDE_SERVER, name, is_invalid, world);
}

DrivenTest(nans, a_computed_one_is_reported_at_once_with_the_system_that_stored_it) {
    OPEN_MATCH();
    drive_settle(server, "spawn 1");
    const rtk_world *clean = server->world, *spoiled = drive_step(server, "place 1 0 nan 0");
    call("compares", true, clean);
    call("copies", false, spoiled);
    call("divides", true, spoiled);
    call("spreads", true, spoiled);
    NOTE_WORLD(server, SERVER, CONFIRMED, spoiled);
    const char *expected = drive_format(WARNING(12, "Place.at.y of %s, computed in divides"),
                                        entity_name(drive_entity(server, 1)).text);
    EXPECT_WARNING(expected);

    call("later", true, spoiled);
    drive_settle_many(server, 40);
    drive_leave(server);
    EXPECT_WARNING(expected);
}

DrivenTest(nans, one_that_is_stored_later_in_the_tick_names_the_first_invalid_operation) {
    OPEN_MATCH();
    call_on(RTK_SIDE_CLIENT, "predicts", true, server->world);
    call("first", true, server->world);
    call("second", true, server->world);
    drive_settle(server, "heat nan");
    EXPECT_WARNING(WARNING(11, "Tally.heat, computed in first"));
}

DrivenTest(nans, an_assigned_one_is_found_within_32_ticks_and_dated) {
    OPEN_MATCH();
    drive_settle_many(server, 4);
    drive_settle(server, "heat nan");
    drive_settle_many(server, 25);
    EXPECT_WARNING(NULL);
    drive_settle(server, "");
    EXPECT_WARNING(WARNING(15, "Tally.heat, assigned or copied"));
}

DrivenTest(nans, code_of_another_tick_is_not_blamed) {
    OPEN_MATCH();
    call("earlier", true, drive_step(ann, "heat nan"));
    drive_settle(server, "");
    drive_settle(server, "heat nan");
    EXPECT_WARNING(NULL);
    call("later", true, server->world);
    drive_settle(server, "");
    EXPECT_WARNING(WARNING(12, "Tally.heat, assigned or copied"));
}

DrivenTest(nans, one_that_is_gone_by_the_next_search_is_not_reported) {
    OPEN_MATCH();
    drive_settle(server, "heat nan");
    drive_settle(server, "heat 1");
    drive_settle_many(server, 70);
    drive_leave(server);
    EXPECT_WARNING(NULL);
}

DrivenTest(nans, the_last_ticks_are_searched_as_the_match_ends_unless_the_server_faulted) {
    for (int faults = 0; faults <= 1; faults++) {
        OPEN_MATCH();
        drive_settle(server, "heat nan");
        if (faults) {
            call("crashes", true, server->world);
            sandbox_fail(server->copy->box, "planted", "a planted fault");
        }
        drive_stop(server, false);
        EXPECT_WARNING(faults ? NULL : WARNING(11, "Tally.heat, assigned or copied"));
    }
    OPEN_MATCH();
    drive_settle_many(server, 31);
    drive_leave(server);
    call("afterwards", true, server->world);
    EXPECT_WARNING(NULL);
}

DrivenTest(nans, the_game_keeps_its_own_invalid_flag_and_is_not_blamed_for_it) {
    OPEN_MATCH();
    const rtk_world *spoiled = drive_step(server, "heat nan");
    for (int was_raised = 0; was_raised <= 1; was_raised++) {
        set_flag(was_raised);
        call("harmless", false, spoiled);
        EXPECT_NUMBER(is_flag_raised(), was_raised);
    }
    NOTE_WORLD(server, SERVER, CONFIRMED, spoiled);
    EXPECT_WARNING(NULL);
    set_flag(false);
    call("invalid", true, spoiled);
    EXPECT_TRUE(is_flag_raised());
}

DrivenTest(nans, an_adapter_needs_describe_and_its_live_world_is_not_read) {
    static const uint8_t inputs[2] = {1};
    for (int describes = 0; describes <= 1; describes++) {
        OPEN_MATCH(.adapter = describes ? DESCRIBED_GAUGE_GAME : GAUGE_GAME);
        driver.inputs = inputs;
        call("advance", true, server->world);
        call("later phase", true, drive_step(server, ""));
        NOTE_WORLD(server, SERVER, CONFIRMED, server->world);
        EXPECT_WARNING(describes ? WARNING(11, "level, computed in advance") : NULL);
        EXPECT_NUMBER(server->checked->nans != NULL, describes);
    }
}
