// A desync that depends on addresses is traced to its container and lines, past harmless ones.
#include "base/memory.h"
#include "cli/tests/terminal.h"

#include <criterion/criterion.h>
#include <stdlib.h>

TestSuite(addresses, .init = terminal_open, .fini = terminal_close);

#define CHECK(fault)                                                                               \
    PROGRAM_FOLDER "/retick check " GAME_FOLDER "/muster.so --seed 1 --set fault=" fault " >said"

static void says(const char *words) {
    expect_mention("cat said", 0, words);
}

// The words must be followed by the place of the game's line that ends with this comment.
static void points_at(const char *words, const char *comment) {
    char *command = must_format("grep -q \"%s.*muster.cpp:$(grep -n '// %s$' " SOURCE_FOLDER
                                "/sim/jobs/diagnose/tests/muster.cpp | cut -d: -f1)[.)]\" said",
                                words, comment);
    expect_output(command, 0, "");
    free(command);
}

Test(addresses, a_set_that_was_filled_long_before_is_named_with_both_lines) {
    expect_output(CHECK("set"), 1, "");
    points_at("blocks allocated in", "allocates");
    points_at("Two addresses are compared at", "inserts");
    points_at("the items in instance->on_duty .* read at", "goes through");
}

Test(addresses, a_hand_written_hash_table_is_named_with_its_hash) {
    expect_output(CHECK("table"), 1, "");
    points_at("turned into a number at", "hashes");
    says("the items in instance->table");
}

Test(addresses, an_array_is_followed_through_qsort) {
    expect_output(CHECK("sort"), 1, "");
    points_at("Two addresses are compared at", "compares");
    points_at("the items in line .* read at", "takes the first");
}

Test(addresses, a_local_hash_map_is_named_although_its_order_depends_only_on_distances) {
    expect_output(CHECK("local"), 1, "");
    points_at("blocks allocated in", "allocates");
    says("the items in claims");
}

Test(addresses, a_stack_address_blames_no_block_and_no_map_that_is_only_searched) {
    expect_output(CHECK("stack"), 1, "");
    points_at("turned into a number at", "hashes");
    expect_output("grep -c 'blocks allocated\\|the items in' said", 1, "0\n");
}
