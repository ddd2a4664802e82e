// What someone who is exploring a game, here the cards, gets to see of it.
#include "cli/tests/terminal.h"

#include <criterion/criterion.h>

TestSuite(first_steps, .init = terminal_open, .fini = terminal_close);

static void given_two_players(void) {
    given_file("scenarios/a.lua", "scenario('a', { game = 'cards' }, function(sim)\n"
                                  "  sim:join('ann') sim:wait_until_playing()\n"
                                  "  sim:join('bob') sim:wait('2 s')\n"
                                  "  print('seats', #sim:world():all('Seat'))\n"
                                  "end)\n");
}

Test(first_steps, a_single_passing_run_shows_what_its_script_printed) {
    given_two_players();
    expect_output("retick run | sed -n 2p | tr -s ' \\t' ' '", 0, " seats 2\n");
    expect_output("retick run --seeds 2 | grep -c seats", 1, "0\n");
}

Test(first_steps, a_single_passing_run_shows_what_its_game_printed) {
    expect_mention("retick init p >/dev/null && cd p &&"
                   "sed -i '1a #include <stdio.h>' src/game.c &&"
                   "sed -i '/void add_runner/a puts(\"welcome\");' src/game.c &&"
                   "cc -shared -fPIC -I \"$SOURCE/core/include\" src/game.c -o p.so &&"
                   "retick run --game p.so --filter everyone",
                   0, "on \"server\":\n  welcome\n");
}

Test(first_steps, a_replay_prints_the_secrets_that_the_machine_holds) {
    given_two_players();
    expect_output("retick run --record >/dev/null; for machine in server bob; do"
                  "  retick replay retick-out --tick 50 --machine $machine |"
                  "  grep -oE '(entity . +Hand.cards|Piles.stock).count'; done",
                  0,
                  "entity 0  Hand.cards.count\nentity 1  Hand.cards.count\nPiles.stock.count\n"
                  "entity 1  Hand.cards.count\n");
}

Test(first_steps, check_warns_of_nothing_that_only_its_bots_do) {
    expect_output("retick check heist --seeds 2 --json | jq -c .warnings", 0, "[]\n");
}
