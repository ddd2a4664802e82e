// How retick check uses the devices.
#include "cli/tests/terminal.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static void open_terminal(void) {
    terminal_open();
    setenv("GAME", GAME_FOLDER "/panel.so", 1);
}

TestSuite(devices, .init = open_terminal, .fini = terminal_close);

Test(devices, every_kind_is_used_and_a_game_that_leaves_or_hosts_on_a_key_passes) {
    expect_output("retick check $GAME --seeds 12 >log; echo $?; grep -c 'typed-slash [1-9]' log;"
                  "grep 'never reached' log",
                  1, "0\n1\n");
}

Test(devices, a_game_that_leaves_on_every_click_still_has_its_match_played) {
    expect_output("retick check $GAME --set fault=restless --players 2 --faults none --seeds 2 "
                  "--json >json; sql \"select j->>'$.reached.both-present' > 500, "
                  "j->>'$.reached.left' > 0 from (select cast(readfile('json') as text) j)\"",
                  0, "1|1\n");
}

Test(devices, a_player_whom_a_fault_took_out_returns_as_itself_despite_the_games_menu) {
    expect_mention("retick check outpost --faults newcomer --players 2 --ticks 120 --seeds 6", 0,
                   "entities-returned");
}

#define SHOP GAME_FOLDER "/shop.so"

Test(devices, a_game_that_is_played_only_through_its_widgets_is_tested) {
    expect_mention("retick check " SHOP " --seeds 2", 0, "2 passed");
}

Test(devices, screen_size_differs_between_machines_so_a_leak_into_the_match_is_found) {
    expect_mention("retick check " SHOP " --seed 1 --ticks 1 --set fault=screen", 1,
                   "screen_width");
}

Test(devices, a_game_with_no_input_and_no_commands_only_has_to_change_its_state) {
    expect_mention("retick check sparkler --seed 1 --players 1 --ticks 60", 0, "1 passed");
}
