// A failure that depends on a game's threads is traced to the race behind it.
#include "cli/tests/terminal.h"

#include <criterion/criterion.h>

TestSuite(races, .init = terminal_open, .fini = terminal_close);

#define CHECK_GAME(name, fault)                                                                    \
    PROGRAM_FOLDER "/retick check " GAME_FOLDER "/" name                                           \
                   ".so --seed 1 --ticks 60 --set fault=" fault " >said"
#define CHECK(fault) CHECK_GAME("quarry", fault)

static void says(const char *words) {
    expect_mention("cat said", 0, words);
}

Test(races, the_order_of_results_is_blamed_and_not_the_queue_of_jobs) {
    expect_output(CHECK("append"), 1, "");
    says("Two threads race on loaded->count");
    says("(work) writes it at quarry.c:");
    says("cause: threads");
}

Test(races, a_dependence_on_the_number_of_processors_names_the_call) {
    expect_output(CHECK("processors"), 1, "");
    says("the number of processors, which is asked for in advance (quarry.c:");
}

Test(races, a_lockstep_game_may_keep_the_size_of_its_pool_but_not_play_by_it) {
    expect_output(CHECK_GAME("quarry-lockstep", "none"), 0, "");
    says("never affected play: pool_size");
    expect_output(CHECK_GAME("quarry-lockstep", "processors"), 1, "");
    says("the number of processors");
}

Test(races, a_deadlock_that_needs_a_schedule_has_the_cause_threads) {
    expect_output(CHECK("deadlock"), 1, "");
    says("waits for the mutex ramp, which thread");
    says("cause: threads");
}

Test(races, a_crash_under_the_plain_schedule_is_still_a_race) {
    expect_output(CHECK("no-wait"), 1, "");
    says("Two threads race on handed_over");
    says("each thread runs until it waits: crash");
}
