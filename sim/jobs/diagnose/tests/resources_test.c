// A full heap, and a callback that changes the match, are named with the evidence for them.
#include "cli/tests/terminal.h"

#include <criterion/criterion.h>

TestSuite(resources, .init = terminal_open, .fini = terminal_close);

#define CHECK(game) "retick check " GAME_FOLDER "/" game ".so --seed 1 --ticks 120 --set fault="
#define CAUSE_OF(fault) CHECK("depot") fault " --json | jq -r '.findings[].cause'"

Test(resources, a_leak_is_named_whatever_it_ends_in) {
    expect_output(CAUSE_OF("leak-crash"), 1, "out-of-memory\n");
    expect_output(CAUSE_OF("leak-desync"), 1, "out-of-memory\n");
    expect_mention(CHECK("depot") "huge", 1, "a request for 2048 MiB in use_heap (depot.c:");
}

Test(resources, the_leak_is_blamed_and_not_the_request_that_was_refused) {
    expect_mention(CHECK("depot") "leak-abort", 1, "was allocated in take_pallet (depot.c:");
}

Test(resources, a_refused_request_that_the_game_does_without_is_not_blamed) {
    expect_mention(CHECK("depot") "probe", 0, "1 passed");
    expect_output(CHECK("depot") "probe-and-crash | grep -c 'heap memory'", 1, "0\n");
}

Test(resources, a_slow_call_is_not_taken_for_the_hang_in_an_experiment) {
    expect_mention(CHECK("depot") "slow-or-hang --timeout 0.4", 1,
                   "load changes the global was_loaded");
}

Test(resources, a_crash_after_a_load_is_traced_to_what_the_load_wrote) {
    expect_mention(CHECK("depot") "load-damages", 1, "load changes instance->ledger[1] (");
}

Test(resources, a_game_that_kills_itself_is_at_fault) {
    expect_mention(CHECK("depot") "kills-itself", 1, "the game raised signal 9");
}

Test(resources, the_variable_that_a_callback_changes_is_named) {
    static const char *const cases[][2] = {
        {CHECK("depot") "save-before", "save changes instance->now.crates ("},
        {CHECK("depot") "save-after", "save changes instance->now.crates ("},
        {CHECK("depot") "save-rounds", "save changes instance->now.crates ("},
        {CHECK("depot") "save-global", "save changes the global saves ("},
        {CHECK("depot") "save-member", "save changes instance->audits ("},
        {CHECK("depot") "save-heap", "save changes instance->ledger[0] ("},
        {CHECK("depot") "save-struct", "save changes the global rota.checks ("},
        {CHECK("depot") "save-array", "save changes the global counts[2] ("},
        {CHECK("depot") "hash-member", "hash changes instance->audits ("},
        {CHECK("depot") "describe-global", "describe changes the global saves ("},
        {CHECK("depot-typed") "save-before", "save changes instance->now.crates ("},
        {CHECK("depot-typed") "save-after", "save changes instance->now.crates ("},
        {CHECK("depot-typed") "save-member", "save changes instance->audits ("},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        expect_mention(cases[i][0], 1, cases[i][1]);
    }
}
