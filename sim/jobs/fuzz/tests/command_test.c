// retick fuzz, as a user types it.
#include "cli/tests/terminal.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static void open_terminal(void) {
    terminal_open();
    setenv("T", PROGRAM_FOLDER "/sim/jobs/fuzz/traps-1.so", 1);
}

TestSuite(fuzz, .init = open_terminal, .fini = terminal_close);

Test(fuzz, passes_a_healthy_game_and_names_the_states_that_it_missed) {
    expect_output("retick fuzz $T --runs 30 -j 2 --junit j.xml >log && grep -c '30 runs' log && "
                  "grep 'never reached: t' log && grep -c '<testcase' j.xml && "
                  "sql 'select scenario, outcome from runs' && ls retick-out",
                  0, "1\n  never reached: treasure\n1\nfuzz traps-1|passed\ncorpus\nresults.db\n");
}

#define PANEL PROGRAM_FOLDER "/sim/plans/generate/panel.so"

Test(fuzz, uses_the_devices_and_the_games_sampler) {
    expect_mention("retick fuzz " PANEL " --set fault=button --runs 500 -j 1 --findings 1", 1,
                   "in watch_pointer");
    expect_mention("retick fuzz " PANEL " --set fault=sampled --runs 500 -j 1 --findings 1", 1,
                   "the sampler's code came");
    expect_mention("retick fuzz " PANEL " --runs 100 -j 1", 0, "1 passed");
}

Test(fuzz, uses_widgets) {
    expect_mention("retick fuzz " PROGRAM_FOLDER "/sim/plans/generate/shop.so --set fault=buy "
                   "--players 1 --faults none --runs 1000 -j 1 --findings 1",
                   1, "in show_menu");
}

Test(fuzz, repeats_itself_for_one_seed_and_one_job) {
    expect_output("n=0; for seed in 5 5 6; do retick fuzz $T --runs 20 -j 1 --seed $seed "
                  "--out $((++n)); done | grep digest | uniq -c | cut -c7",
                  0, "2\n1\n");
}

Test(fuzz, refuses_bad_input_once) {
    expect_mention("retick fuzz", 2, "name one game");
    expect_mention("retick fuzz $T --players 9 -j 2", 2, "the game takes 1 to 3");
    expect_output("retick fuzz $T --set fualts=1 -j 2 2>&1 | grep -c fualts", 2, "1\n");
    expect_mention("retick fuzz $T --moves none", 2, "none");
    expect_mention("touch file; retick fuzz $T --out file", 2, "a file is in the way");
}

Test(fuzz, says_what_to_install) {
    expect_mention("RETICK_CLANG=./none retick fuzz $T", 2, "\"./none\" can't be run");
    given_file("bare", "#!/bin/sh\necho \"${1#*=}\"\n");
    expect_mention("chmod +x bare; RETICK_CLANG=./bare retick fuzz $T --json", 2,
                   "apt-get install clang libclang-rt-dev");
}

Test(fuzz, ends_on_ctrl_c_with_its_results_stored) {
    expect_output("set -m; retick fuzz $T --time 0 -j 2 --json >out & "
                  "until [ \"$(ls retick-out/corpus/* 2>/dev/null | wc -l)\" -gt 2 ]; do "
                  "sleep 0.05; done; set +m; kill -INT $!; wait $! 2>/dev/null; echo $?; "
                  "jq '.runs > 0' out; sql 'select count(*) from runs'",
                  0, "130\ntrue\n1\n");
}

Test(fuzz, any_file_plays_as_moves) {
    expect_mention("head -c 200 $SOURCE/LICENSE >any; retick fuzz $T --moves any --ticks 30", 0,
                   "1 passed");
}

Test(fuzz, check_has_room_for_an_input_that_is_larger_than_its_encoding) {
    expect_mention("retick check ${T%1.so}2.so --ticks 60 --seed 1", 0, "1 passed");
}

Test(fuzz, check_too_names_the_states_that_it_missed) {
    expect_mention("retick check $T --ticks 20 --seed 1", 0, "never reached: password\n");
}
