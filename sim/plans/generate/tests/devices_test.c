// How retick check uses the devices, and how what that finds is replayed and shrunk.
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

#define REPLAY_AND_SHRINK(fault)                                                                   \
    "retick check $GAME --seeds 2 --set fault=" fault " >log; echo $?;"                            \
    "trace=$(ls retick-out/traces/* | head -1); retick replay $trace >log; echo $?;"               \
    "retick shrink $trace --write cut.lua >log; retick run cut.lua >log; echo $?;"

Test(devices, a_crash_on_a_click_replays_and_shrinks_to_that_click) {
    expect_output(REPLAY_AND_SHRINK("button") "grep -o ':point\\|:key_.*\\|:type\\|:axis' cut.lua",
                  0, "1\n1\n1\n:point\n:key_down(\"pointer\")\n");
}

Test(devices, typed_text_shrinks_to_the_character_that_matters) {
    expect_output(REPLAY_AND_SHRINK("typed-slash") "grep -o ':type.*' cut.lua", 0,
                  "1\n1\n1\n:type(\"/\")\n");
}

Test(devices, an_input_from_the_games_sampler_replays_and_shrinks) {
    expect_output(REPLAY_AND_SHRINK("sampled") "grep -o ':key_down.*' cut.lua", 0,
                  "1\n1\n1\n:key_down(\"pointer\")\n");
}
