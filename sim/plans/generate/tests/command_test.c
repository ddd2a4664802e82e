// retick check, as a user types it.
#include "cli/tests/terminal.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static void open_terminal(void) {
    terminal_open();
    setenv("G", GAME_FOLDER, 1);
}

TestSuite(check, .init = open_terminal, .fini = terminal_close);

#define FIGURE(name) "(select min(value) from figures where name = \"" name "\")"

Test(check, passes_healthy_games_of_every_roster) {
    expect_mention("retick check $G/{solo,duel,fixed,menu,orders}.so --seeds 2", 0,
                   "10 passed, 0 failed");
    expect_output("sql 'select " FIGURE("ticks") " >= 600, " FIGURE("rollbacks") " > 0'", 0,
                  "1|1\n");
}

// At this tick rate, most sampled delays are longer than the prediction window.
Test(check, does_not_blame_a_game_whose_inputs_all_arrive_late) {
    expect_mention("retick check $G/fast.so --faults delay --ticks 100 --seeds 8", 0, "8 passed");
}

Test(check, gives_the_same_digest_whatever_the_jobs) {
    expect_output("for j in 1 3; do retick check $G/orders.so --seeds 3 --ticks 99 -j $j; done | "
                  "grep digest | uniq | wc -l",
                  0, "1\n");
}

Test(check, finds_what_only_a_misprediction_leaves_in_a_single_player_game) {
    expect_mention("retick check $G/solo.so --set fault=wrong-guess --faults none --seeds 2", 1,
                   "desync in peak");
}

Test(check, runs_on_long_after_a_load_into_a_fresh_instance_whatever_the_faults) {
    expect_mention("retick check $G/duel.so --set fault=slow-load --seeds 4 --faults none", 1,
                   "4 seeds (1 2 3 4): desync in total");
}

Test(check, sends_commands_with_live_and_stale_targets) {
    expect_output("retick check $G/orders.so --seed 7 --seeds 4 | grep -o '[a-z]*-target' | sort",
                  0, "live-target\nstale-target\n");
}

Test(check, lets_the_games_own_bot_get_past_a_menu) {
    expect_mention("retick check $G/menu.so --seed 1", 0, "in-play");
    expect_mention("retick check $G/menu.so --set fault=bot", 2, "the game's `bot` failed");
}

Test(check, fails_a_game_that_never_gets_going) {
    expect_mention("retick check $G/duel.so --set fault=frozen", 1, "so it wasn't tested");
}

Test(check, prints_a_finding_of_many_seeds_once) {
    expect_output("retick check $G/orders.so --set fault=note --seeds 5 >log; grep -c '^FAIL' log;"
                  "grep -c 'seeds (.*): invariant' log",
                  0, "2\n1\n");
}

Test(check, lists_each_seeds_finding_and_what_was_reached_in_json) {
    expect_output("retick check $G/orders.so --set fault=static --seeds 3 --json >json;"
                  "sql \"select json_array_length(j, '$.findings'), j->>'$.reached.rollback' > 0 "
                  "from (select cast(readfile('json') as text) j)\"",
                  0, "3|1\n");
}

Test(check, ignores_just_the_fields_it_is_told_to) {
    expect_mention("retick check $G/duel.so --seed 1 --set fault=static --ignore glitter", 0,
                   "1 passed");
    expect_mention("retick check $G/orders.so --seed 1 --set fault=rand --ignore Tally.glitter", 0,
                   "1 passed");
    expect_mention(
        "retick check $G/orders.so --seed 1 --set fault=rand,static --ignore Tally.glitter "
        "--seeds 2",
        1, "desync in Tally.shots");
    expect_mention("retick check $G/orders.so --ignore Tally.gliter", 2,
                   "did you mean \"Tally.glitter\"");
}

Test(check, refuses_limits_that_make_no_sense) {
    expect_mention("retick check $G/solo.so --players 2", 2, "the game takes 1 to 1");
    expect_mention("retick check $G/solo.so --faults lsos", 2, "did you mean \"loss\"");
    expect_mention("retick check $G/solo.so --faults ,", 2, "no fault is named");
    expect_mention("retick check", 2, "name the game");
}
