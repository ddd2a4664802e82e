// What counts as a desync in an adapter's game, what doesn't, and how it is named.
#include "game/mask.h"
#include "game/tests/rig.h"
#include "replay/compare.h"

#include <stdlib.h>
#include <unistd.h>

TestSuite(comparing, .fini = rig_clear);

enum {
    LATE_TICK = 150
};

Test(comparing, a_healthy_game_passes_however_it_is_compared) {
    static const char *const fixtures[] = {"bytes", "typed", "local", "hashed", "described"};
    options.players = 2;
    for (size_t i = 0; i < sizeof fixtures / sizeof *fixtures; i++) {
        rig_play(fixtures[i], "derefs");
        assert_passed();
        assert_warned(NULL);
        cr_assert_gt(result.figures.rollbacks, 5);
    }
}

Test(comparing, a_desync_is_named_by_the_best_that_the_game_offers) {
    rig_play("bytes", "static");
    assert_desync("bytes[332]", 1, 40);
    static const char *const fixtures[] = {"typed", "hashed", "described"};
    for (size_t i = 0; i < sizeof fixtures / sizeof *fixtures; i++) {
        rig_play(fixtures[i], "static");
        assert_desync("score", 1, 40);
        assert_warned(NULL);
    }
}

Test(comparing, a_desync_that_the_games_own_checksum_misses_is_found_and_says_so) {
    rig_play("hashed", "lottery");
    assert_desync("winner", LATE_TICK, LATE_TICK);
    assert_has(result.findings.items[0].message, "that the game's `hash` leaves out");
    rig_play("described", "lottery");
    assert_desync("bytes[336]", LATE_TICK, LATE_TICK);
    assert_has(result.findings.items[0].message, "that the game's `describe` leaves out");
}

Test(comparing, bytes_that_no_tick_reads_are_a_warning) {
    static const char *const cases[][3] = {
        {"bytes", "garbage", "never affected play: bytes[9..11], bytes[17..19]"},
        {"typed", "garbage", "never affected play: shots[].kind, shots[].x, shots[].speed, spare"},
        {"local", "garbage", "never affected play: shots[].kind"},
        {"typed", "leftovers", "never affected play: shots[].kind"},
        {"typed", "camera", "never affected play: camera"},
        {"typed", "tints", "never affected play: shots[].kind"},
        {"typed", "stamp", "never affected play: stamp"},
        {"bytes", "garbage leftovers camera stamp stale", "and more"},
    };
    options.players = 2;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        rig_play(cases[i][0], cases[i][1]);
        assert_passed();
        assert_warned(cases[i][2]);
    }
}

Test(comparing, bytes_that_are_read_much_later_are_blamed_from_their_start) {
    rig_play("typed", "garbage late-read");
    assert_desync("spare", 0, 0);
    rig_play("bytes", "garbage late-read");
    assert_desync("bytes[328]", 0, 0);
    rig_play("typed", "camera-read");
    assert_desync("camera", 1, 40);
}

Test(comparing, garbage_that_evolves_is_blamed_though_it_never_spreads) {
    rig_play("typed", "garbage adds-up");
    assert_desync("spare", 0, 0);
}

Test(comparing, a_result_that_differs_is_blamed_though_nothing_reads_it) {
    rig_play("typed", "lottery");
    assert_desync("winner", LATE_TICK, LATE_TICK);
}

Test(comparing, an_increment_that_only_a_client_makes_is_blamed) {
    rig_play("typed", "lone-bonus");
    assert_desync("score", LATE_TICK, LATE_TICK);
    rig_play("bytes", "lone-bonus garbage tints");
    assert_desync("bytes[332]", LATE_TICK, LATE_TICK);
}

Test(comparing, one_assignment_that_only_a_client_makes_is_blamed) {
    rig_play("typed", "lone-win");
    assert_desync("winner", LATE_TICK, LATE_TICK);
    options.players = 2;
    rig_play("local", "lone-win camera leftovers");
    assert_desync("winner", LATE_TICK, LATE_TICK);
    assert_warned("camera");
}

Test(comparing, garbage_hides_no_fault_not_even_in_the_slots_that_held_it) {
    rig_play("typed", "garbage static");
    assert_desync("score", 1, 40);
    rig_play("typed", "garbage random-shots");
    const finding *found = assert_found(FINDING_DESYNC);
    assert_has(found->field, "shots[");
    cr_assert(found->tick > LATE_TICK && found->tick < LATE_TICK + 30);
    assert_warned("were ignored, as they didn't cause the desync");
}

Test(comparing, an_ignored_field_is_left_out_and_no_other) {
    static const char *const entries[] = {"winner", " winner ", "bytes[336..339]"};
    for (size_t i = 0; i < sizeof entries / sizeof *entries; i++) {
        rig_ignore(entries[i]);
        rig_play("typed", "lottery");
        assert_passed();
        assert_warned(NULL);
    }
    rig_play("typed", "static");
    assert_desync("score", 1, 40);
    rig_ignore("bytes[336..339] until tick 170");
    rig_play("typed", "lottery");
    assert_desync("winner", 171, 171);
}

Test(comparing, described_fields_are_ignored_by_path_or_prefix) {
    static const char *const entries[] = {"rovers[].view", "rovers[*].view", "rovers.view",
                                          "rovers"};
    for (size_t i = 0; i < sizeof entries / sizeof *entries; i++) {
        rig_ignore(entries[i]);
        rig_play("described", "camera");
        assert_passed();
    }
    rig_ignore("rovers[0]");
    rig_play("described", "camera");
    assert_desync("rovers[1].view", 1, 40);
    rig_ignore("rover");
    rig_play("described", "camera");
    assert_desync("rovers[0].view", 1, 40);
    assert_warned("never reported the ignored field \"rover\"");
}

Test(comparing, an_invalid_ignored_field_is_refused) {
    rig_ignore("winer");
    rig_play("typed", NULL);
    assert_has(refusal, "did you mean \"winner\"?");
    rig_play("bytes", NULL);
    assert_has(refusal, "such as bytes[8..11]");
    rig_ignore("bytes[9..8]");
    rig_play("bytes", NULL);
    assert_has(refusal, "can't ignore \"bytes[9..8]\"");
}

Test(comparing, a_pointer_from_another_machine_fails_only_when_it_is_used) {
    rig_play("typed", "stale");
    assert_passed();
    rig_play("typed", "stale derefs");
    assert_desync("speeds", 1, 40);
    cr_assert_str_eq(result.findings.items[0].cause, "address");
    assert_has(result.findings.items[0].detail, "rovers.c");
    options.players = 2;
    rig_play("local", "stale derefs");
    assert_passed();
}

Test(comparing, a_load_that_loses_a_described_field_is_a_finding) {
    rig_play("described", "forgets");
    assert_desync("fired", 0, 60);
    cr_assert_str_eq(result.findings.items[0].cause, "unsaved-state");
    assert_has(result.findings.items[0].detail, "loaded  77");
}

static void assert_replays(const char *fixture, const char *quirk, bool has_mask) {
    char folder[] = FIXTURES "/traces-XXXXXX", *error = NULL;
    options.out_dir = mkdtemp(folder);
    options.name = fixture;
    rig_play(fixture, quirk);
    const finding *found = assert_found(FINDING_DESYNC);
    saved_run *run = saved_run_open(found->trace, &error);
    cr_assert(run, "%s", error);
    cr_assert_eq(run->options.ignored_count && mask_entry_is_automatic(run->options.ignored[0]),
                 has_mask);
    sandbox_image *image = rig_load(fixture);
    replay_verdict verdict;
    cr_assert(replay_compare(run, image, &verdict, &error), "%s", error);
    cr_assert(verdict.as_recorded);
    cr_assert_eq(verdict.result.findings.count, 1);
    cr_assert_eq(verdict.result.findings.items[0].tick, found->tick);
    cr_assert_str_eq(verdict.result.findings.items[0].field, found->field);
    cr_assert_str_eq(verdict.result.findings.items[0].detail, found->detail);
    replay_verdict_clear(&verdict);
    sandbox_image_free(image);
    saved_run_close(run);
    char *traces = must_format("%s/traces", folder);
    cr_assert(unlink(found->trace) == 0 && rmdir(traces) == 0 && rmdir(folder) == 0);
    free(traces);
    options.out_dir = NULL;
}

Test(comparing, a_replay_compares_as_its_run_did) {
    assert_replays("typed", "garbage random-shots", true);
    assert_replays("bytes", "garbage stale static", true);
    assert_replays("typed", "stale derefs", false);
    assert_replays("described", "forgets", false);
}
