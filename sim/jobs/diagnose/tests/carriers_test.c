// The memory that carries a failure is named by its path, whatever shape it has.
#include "base/memory.h"
#include "cli/tests/terminal.h"

#include <criterion/criterion.h>
#include <stdlib.h>

TestSuite(carriers, .init = terminal_open, .fini = terminal_close);

// Checks the culprit's name, and that no bystander is mentioned. The file "said" keeps the JSON.
static void expect_culprit(const char *fault, const char *name) {
    char *command = must_format("retick check " GAME_FOLDER "/warren.so --ticks 120 --seed 1 --set "
                                "fault=%s --json >said; grep 'chatter\\|trails' said;"
                                "jq -r '.findings[0] | \"\\(.cause) \\(.culprit.name)\"' said",
                                fault);
    char *wanted = must_format("unsaved-state %s\n", name);
    expect_output(command, 0, wanted);
    free(command);
    free(wanted);
}

static void says(const char *words) {
    expect_mention("jq -r '.findings[0].detail' said", 0, words);
}

// The culprit's member must be the line of the game that has this comment.
static void expect_line(const char *member, const char *comment) {
    char *command = must_format("sed -n $(jq -r '.findings[0].culprit.%s' said | cut -d: -f2)p "
                                "$SOURCE/sim/jobs/diagnose/tests/warren.cpp",
                                member);
    expect_mention(command, 0, comment);
    free(command);
}

Test(carriers, a_map_that_differs_in_one_value_is_narrowed_to_that_member) {
    expect_culprit("entry", "instance->burrows[\"west\"].visits");
}

Test(carriers, a_map_with_other_keys_is_named_with_the_lines_that_wrote_and_read_it) {
    expect_culprit("keys", "instance->scents");
    expect_line("written_at", "leaves a scent");
    expect_line("read_at", "looks a scent up");
    says("in a tick that was rolled back");
    says("`load` didn't write it");
}

Test(carriers, a_block_that_only_the_passing_run_has_is_copied) {
    expect_culprit("null", "instance->nest");
    says("It holds null");
}

Test(carriers, an_element_is_named_though_its_vector_has_moved_and_shrunk) {
    expect_culprit("shrunk", "instance->tunnels[2].visits");
}

Test(carriers, a_bit_field_is_told_from_its_neighbour) {
    expect_culprit("bits", "instance->leaps");
}

Test(carriers, links_that_only_work_together_are_all_named) {
    expect_culprit("links", "instance->chain[2].next");
    says("advance changes instance->first");
}

Test(carriers, a_saved_variable_that_only_passes_the_damage_on_is_not_blamed) {
    expect_culprit("dormant", "instance->digs");
}

Test(carriers, untyped_memory_is_named_by_its_pointer_offset_and_allocation) {
    expect_culprit("untyped", "instance->blob");
    says("byte 20 of a block that was allocated in ");
}

Test(carriers, a_variable_that_matters_only_later_is_named_too) {
    expect_culprit("two", "instance->digs");
    says("later ticks still depend on instance->naps.");
}

Test(carriers, a_crash_that_needs_a_rollback_has_a_culprit) {
    expect_culprit("crash", "instance->alarms");
}
