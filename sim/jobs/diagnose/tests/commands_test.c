// The commands diagnose what they find, and an experiment that goes wrong costs only itself.
#include "cli/tests/terminal.h"
#include "diagnose/budget.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <unistd.h>

TestSuite(commands, .init = terminal_open, .fini = terminal_close);

#define CHECK_DRIFT "retick check " GAME_FOLDER "/drift.so --set fault=static"
#define DIAGNOSIS " | sed -n '/^  desync at/,/cause:/p'"

Test(commands, check_and_replay_give_the_diagnosis_that_the_manual_shows) {
    expect_output(CHECK_DRIFT DIAGNOSIS " >checked;"
                                        "retick replay retick-out/traces" DIAGNOSIS " >replayed;"
                                        "cat $SOURCE/docs/diagnosis.md" DIAGNOSIS " >manual;"
                                        "diff checked replayed;"
                                        "for f in checked manual; do"
                                        "  grep -v '0x\\|at tick' $f >$f.words; done;"
                                        "diff checked.words manual.words; tail -1 checked",
                  0, "  cause: unsaved-state\n");
}

Test(commands, a_scenarios_finding_is_diagnosed) {
    given_file("drift.lua",
               "scenario('drifts', { game = '" GAME_FOLDER "/drift.so' }, function(sim)\n"
               "  sim:join('slow', { link = 'delay 50ms' })\n"
               "  sim:wait_until_playing()\n"
               "  sim:settle()\n"
               "end)\n");
    expect_mention("retick run drift.lua --set fault=view", 1, "cause: presentation");
}

Test(commands, an_ignored_field_is_not_blamed) {
    expect_mention("retick check " GAME_FOLDER
                   "/drift.so --seed 1 --set fault=static --ignore Body.heading",
                   1, "Body.position.x\n");
}

static void answer(const void *context, void *result) {
    *(int *)result = *(const int *)context;
}

static void die(const void *context, void *result) {
    answer(context, result);
    raise(SIGKILL);
}

static void block(const void *context, void *result) {
    answer(context, result);
    for (;;) {
        pause();
    }
}

Test(commands, work_that_dies_or_never_ends_gives_no_result) {
    diagnosis_budget budget = {.silence_limit_us = 200000};
    int given = 7, result = 1;
    cr_expect(run_in_subprocess(answer, &given, &result, sizeof result, &budget));
    cr_expect_eq(result, 7);
    cr_expect_not(run_in_subprocess(block, &given, &result, sizeof result, &budget));
    cr_expect_eq(result, 0);
    cr_expect_not(budget.was_killed);
    cr_expect_not(run_in_subprocess(die, &given, &result, sizeof result, &budget));
    cr_expect_eq(result, 0);
    cr_expect(budget.was_killed);
}
