// Memory that is uninitialized, freed or out of bounds is named, with the line that uses it.
#include "cli/tests/terminal.h"

#include <criterion/criterion.h>
#include <stdio.h>

TestSuite(memory, .init = terminal_open, .fini = terminal_close);

// In each build, the finding has this cause and culprit, and its `place` is the line that the
// fault's name marks. Its explanation has these words too.
static void expect_culprit(const char *fault, const char *cause, const char *name,
                           const char *place, const char *words) {
    static const char *const builds[] = {"attic", "attic-tuned"};
    for (size_t i = 0; i < sizeof builds / sizeof *builds; i++) {
        char script[2048], wanted[256];
        snprintf(script, sizeof script,
                 "line=$(grep -n '// %s$' %s/sim/jobs/diagnose/tests/attic.c | cut -d: -f1)\n"
                 "retick check %s/%s.so --set fault=%s --seed 1 --json |\n"
                 "jq -r --arg at attic.c:$line --arg words '%s' '.findings[0] |\n"
                 "  if .culprit.%s == $at and (.detail | contains($words))\n"
                 "  then \"\\(.cause) \\(.culprit.name)\" else .detail end'",
                 fault, SOURCE_FOLDER, GAME_FOLDER, builds[i], fault, words, place);
        snprintf(wanted, sizeof wanted, "%s %s\n", cause, name);
        expect_output(script, 1, wanted);
    }
}

Test(memory, an_unset_member_is_named_with_its_allocation) {
    expect_culprit("member", "uninitialized", "particle->spin", "read_at",
                   "byte 8 of a block of 12 bytes, which was allocated in unset_member");
}

Test(memory, an_unset_byte_is_followed_through_realloc) {
    expect_culprit("tail", "uninitialized", "grown[5]", "read_at", "a block of 4000 bytes");
}

Test(memory, an_unset_local_and_hashed_padding_are_named) {
    expect_culprit("local", "uninitialized", "bonus", "read_at", "the local bonus of unset_local");
    expect_culprit("padding", "uninitialized", "key", "read_at", "the padding in the local key");
}

Test(memory, a_pointer_that_a_load_leaves_stale_is_named) {
    expect_culprit("cached", "use-after-free", "cached", "read_at", "It was freed in load");
}

Test(memory, a_stale_pointer_that_sees_a_new_object_is_a_use_after_free) {
    expect_culprit("reused", "use-after-free", "old", "read_at", "old->x");
}

Test(memory, a_crash_in_free_is_traced_to_the_write_outside_the_block) {
    expect_culprit("underrun", "out-of-bounds", "row", "written_at", "16 bytes before the start");
}

Test(memory, an_index_that_reaches_another_global_is_out_of_bounds) {
    expect_culprit("neighbour", "out-of-bounds", "prices", "read_at", "the global left[0]");
    expect_culprit("overwrite", "out-of-bounds", "prices", "written_at", "the global right[1]");
}

Test(memory, a_crash_on_return_is_traced_to_the_local_array) {
    expect_culprit("smash", "out-of-bounds", "name", "written_at", "just past the end");
}

Test(memory, a_pointer_to_the_end_of_an_array_is_in_bounds) {
    expect_culprit("backwards", "presentation", "left[0]", "read_at", "last written at attic.c:");
}
