// Under default options, a game passes only if it was tested and agreed, and fails only if it is at
// fault.
#include "cli/tests/terminal.h"

#include <criterion/criterion.h>
#include <stdlib.h>

TestSuite(verdicts, .init = terminal_open, .fini = terminal_close);

#define ON(game, quirk) " " FIXTURES "/" game ".so --set 'quirk=" quirk "' --ticks 120 "
#define CHECK(game, quirk) "retick check" ON(game, quirk) "--seeds 3"
#define FIELDS_OF(game, quirk) CHECK(game, quirk) " --json | jq -r '.findings[].field' | uniq -c"
#define CHECK_LARGE(quirk)                                                                         \
    "retick check " FIXTURES "/colony-$LARGE_SAVE-mib.so --ticks 30 --seed 1 --set quirk=" quirk
#define IN_ALL_SEEDS(field) "      3 " field "\n"

Test(verdicts, stored_times_and_pointers_are_harmless) {
    expect_mention(CHECK("colony", "duration date saved-at pointer"), 0, "3 passed");
    expect_mention(CHECK("colony-stub", "duration date saved-at pointer"), 0, "3 passed");
}

Test(verdicts, what_only_frames_use_is_harmless_and_so_is_a_checksum_over_it) {
    expect_mention(CHECK("colony", "camera checksum"), 0, "3 passed");
    expect_mention(CHECK("colony", "sparks"), 0, "3 passed");
}

Test(verdicts, a_value_that_was_decided_differently_is_a_desync_though_nothing_reads_it) {
    expect_output(FIELDS_OF("colony", "by-address"), 1, IN_ALL_SEEDS("winner"));
    expect_output(FIELDS_OF("colony", "by-clock duration"), 1, IN_ALL_SEEDS("winner"));
    expect_output(FIELDS_OF("colony", "by-rand camera checksum sparks"), 1, IN_ALL_SEEDS("winner"));
}

Test(verdicts, a_stub_or_partial_checksum_hides_nothing) {
    expect_output(FIELDS_OF("colony-stub", "by-rand"), 1, IN_ALL_SEEDS("winner"));
    expect_output(FIELDS_OF("colony-hashed", "by-rand camera"), 1, IN_ALL_SEEDS("winner"));
    expect_output(FIELDS_OF("colony-memory", "by-rand"), 1, IN_ALL_SEEDS("winner"));
}

Test(verdicts, a_replay_also_finds_what_the_checksum_misses) {
    expect_output(
        CHECK("colony-stub", "by-rand") " >log; for game in colony-stub colony-hashed; do"
                                        " retick replay retick-out/traces/*-1.rtk --game " FIXTURES
                                        "/$game.so --json |"
                                        " jq -r '.findings[].field'; done",
        1, "winner\nwinner\n");
}

Test(verdicts, only_a_checksum_that_works_can_say_that_order_means_nothing) {
    expect_mention(CHECK("colony-hashed", "reorders"), 0, "3 passed");
    expect_mention(CHECK("colony-stub", "reorders"), 1, "desync in nests[");
}

Test(verdicts, every_run_loads_on_every_tick_and_into_a_fresh_instance) {
    expect_output(FIELDS_OF("colony", "queue"), 1, IN_ALL_SEEDS("food"));
    expect_mention(CHECK("colony", "first-tick") " --faults none", 1, "3 of 3 seeds");
}

Test(verdicts, a_game_that_only_counts_frames_and_stores_its_inputs_was_not_tested) {
    expect_mention(CHECK("colony", "menu"), 1, "so it wasn't tested");
    expect_mention("retick fuzz" ON("colony", "menu") "--runs 30 --jobs 1", 1,
                   "so it wasn't tested");
    expect_mention("retick fuzz" ON("colony", "") "--runs 30 --jobs 1", 0, "1 passed");
}

Test(verdicts, a_replay_of_a_run_that_tested_nothing_is_no_pass) {
    expect_mention(CHECK("colony", "menu") " >log; retick replay retick-out/traces/*-1.rtk", 1,
                   "so it wasn't tested");
}

Test(verdicts, a_byte_in_a_described_block_is_named) {
    expect_output(FIELDS_OF("colony-memory", "in-memory"), 1, IN_ALL_SEEDS("ram[4087]"));
}

Test(verdicts, large_saves_are_judged_as_small_ones_are) {
    if (!getenv("LARGE_SAVE")) {
        cr_skip_test("it runs among the tests labelled long");
    }
    expect_mention(CHECK_LARGE("camera"), 0, "never affected play: camera");
    expect_mention(CHECK_LARGE("in-memory"), 1,
                   "advance changes the global decide_badly()::calls (colony.c:");
}
