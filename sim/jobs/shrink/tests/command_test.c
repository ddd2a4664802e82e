// retick shrink, as a user types it.
#include "cli/tests/terminal.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static void open_terminal(void) {
    terminal_open();
    setenv("G", GAME_FOLDER, 1);
}

TestSuite(shrink, .init = open_terminal, .fini = terminal_close);

// Prints the verdicts on the game with and without its bug, and then whether the scenario is small.
#define CUT(check)                                                                                 \
    "retick check " check " --seeds 2 >log; trace=$(ls -S retick-out/traces/* | head -1);"         \
    "retick shrink $trace --write cut.lua --json >json; echo $?;"                                  \
    "retick run cut.lua >log; echo $?; retick run cut.lua --set fault= >log; echo $?;"             \
    "sql \"select j->>'actions' <= 4 and j->>'ticks' <= 120 and j->>'finished' "                   \
    "from (select cast(readfile('json') as text) j)\""

Test(shrink, leaves_a_small_scenario_that_fails_with_the_bug_and_passes_without) {
    expect_output(CUT("$G/orders.so --set fault=static"), 0, "1\n1\n0\n1\n");
}

Test(shrink, keeps_a_player_for_a_bug_that_needs_none) {
    expect_output(CUT("$G/orders.so --set fault=rand"), 0, "1\n1\n0\n1\n");
}

Test(shrink, shrinks_a_fixed_roster_and_the_bits_of_an_input) {
    expect_output(CUT("$G/fixed.so --players 4 --set fault=crash"), 0, "1\n1\n0\n1\n");
    expect_output("grep -o 'players = .*\\|{ bytes.*}' cut.lua", 0,
                  "players = 1,\n{ bytes = { 17 } }\n");
}

Test(shrink, leaves_a_scenario_that_says_so_if_its_match_no_longer_starts) {
    expect_mention(
        CUT("$G/fixed.so --players 4 --set fault=crash") ";"
                                                         "sed -i 's/players = 1/players = 2/' "
                                                         "cut.lua; retick run cut.lua",
        1, "the match never started");
}

Test(shrink, keeps_the_time_that_a_difference_needs_to_affect_play) {
    expect_output(CUT("$G/solo.so --set fault=late-effect --ticks 120"), 0, "1\n1\n0\n1\n");
}

Test(shrink, finds_entities_by_what_they_are_and_fails_if_the_situation_is_gone) {
    expect_mention("retick check $G/bells.so --seed 1 --seeds 4 >log;"
                   "retick shrink $(ls retick-out/traces/* | head -1) --write cut.lua; cat cut.lua",
                   0, "commands = { \"Ring\" }, systems = { \"ring\" }");
    expect_mention("retick run cut.lua --set pitch=2 --set first=rope", 1, "it cracked");
    expect_mention("retick run cut.lua --set pitch=2 --set cracked=no", 0, "1 passed");
    expect_mention("retick run cut.lua --set bells=0", 1, "no longer reaches the situation");
    expect_mention("sed -i /:command/d cut.lua; retick run cut.lua", 1, "\"Ring\" never ran");
}

Test(shrink, gives_the_fields_that_have_their_defaults) {
    expect_output(CUT("$G/orders.so --set fault=static") "; grep -c -m1 '\"end\"] = 0.5' cut.lua",
                  0, "1\n1\n0\n1\n1\n");
}

Test(shrink, lowers_a_sync_test_and_keeps_it_where_it_is_needed) {
    given_file("s.lua", "scenario('s', { game = './orders.so' }, function(sim)\n"
                        "  sim:join('ann'):input { fire = true }\n"
                        "  sim:start('eve', { dedicated = true }):join {\n"
                        "    spectator = true, sync_test = 8 }\n"
                        "  sim:wait('1 s')\n"
                        "end)\n");
    expect_mention("ln -s $G/orders.so .; retick run s.lua --set fault=static >log;"
                   "retick shrink retick-out/traces/s-* --write cut.lua >log; cat cut.lua",
                   0, "sync_test = 1 }");
}

Test(shrink, keeps_a_users_text_as_text) {
    expect_output(CUT("$G/orders.so --set fault=note --set $'odd \"key\"=\"]]\\\\\\n\\xc3\\xa9'"),
                  0, "1\n1\n0\n1\n");
    expect_mention("cat cut.lua", 0, "[\"odd \\\"key\\\"\"] = \"\\\"]]\\\\\\x0a\\xc3\\xa9\"");
}

// This trace has several smallest forms, so the order in which edits are adopted matters. The
// number of runs shows that the jobs were used, since each tries an edit of its own.
Test(shrink, writes_the_same_whatever_the_jobs) {
    expect_output("retick check $G/panel.so --set fault=button --seed 1 >log; for j in 1 8; do "
                  "retick shrink retick-out/traces/check* -j $j --write $j.lua >$j.log; echo $?; "
                  "done; cmp 1.lua 8.lua && grep -ho '[0-9]* runs' 1.log 8.log | uniq | wc -l",
                  0, "1\n1\n2\n");
}

Test(shrink, replaces_no_file) {
    given_file("mine.lua", "-- by hand\n");
    expect_mention("retick check $G/orders.so --set fault=static --seed 2 >log;"
                   "retick shrink retick-out/traces/check* --write mine.lua",
                   2, "mine.lua already exists");
    expect_output("cat mine.lua", 0, "-- by hand\n");
}

Test(shrink, writes_what_it_has_when_time_runs_out) {
    expect_mention("retick check $G/orders.so --set fault=static --seed 2 >log;"
                   "retick shrink retick-out/traces/check* --time 1us",
                   1, "a longer --time might shrink it further");
}

Test(shrink, says_when_there_is_nothing_to_shrink) {
    expect_mention(
        "retick check $G/solo.so --seed 1 --record >log; retick shrink retick-out/traces/*", 0,
        "nothing to shrink");
    expect_mention("echo hello >a.rtk; retick shrink a.rtk", 2, "a.rtk");
}

Test(shrink, has_a_manual_whose_scenario_fails_with_the_bug) {
    expect_output("mkdir s; cp $G/solo.so game.so; sed -n '/^```lua/,/^```/{/```/!p}' "
                  "$SOURCE/docs/replay-and-shrink.md >s/peak.lua;"
                  "for f in wrong-guess ''; do retick run s --set fault=$f >log; echo $?; done",
                  0, "1\n0\n");
}

#define REPLAY_AND_SHRINK(fault)                                                                   \
    "retick check $G/panel.so --seeds 2 --set fault=" fault " >log; echo $?;"                      \
    "trace=$(ls retick-out/traces/* | head -1); retick replay $trace >log; echo $?;"               \
    "retick shrink $trace --write cut.lua >log; retick run cut.lua >log; echo $?;"

Test(shrink, a_crash_on_a_click_replays_and_shrinks_to_that_click) {
    expect_output(REPLAY_AND_SHRINK("button") "grep -o ':point\\|:key_.*\\|:type\\|:axis' cut.lua",
                  0, "1\n1\n1\n:point\n:key_down(\"pointer\")\n");
}

Test(shrink, a_crash_behind_a_menu_replays_and_shrinks_to_its_widgets_by_label) {
    expect_output(
        "retick check $G/shop.so --set fault=few --seed 1 --players 1 --faults none >log;"
        " echo $?;"
        "retick replay retick-out/traces/* >log; echo $?;"
        "retick shrink retick-out/traces/* --write cut.lua >log; retick run cut.lua >log; echo $?;"
        "grep -o ':\\(point\\|key\\|hover\\|click\\|drag\\).*' cut.lua | sed 's/, [0-9.]*)/)/'",
        0, "1\n1\n1\n:click(\"Shop\")\n:drag(\"Amount\")\n:click({ name = \"Buy\", nth = 2 })\n");
}

Test(shrink, typed_text_shrinks_to_the_character_that_matters) {
    expect_output(REPLAY_AND_SHRINK("typed-slash") "grep -o ':type.*' cut.lua", 0,
                  "1\n1\n1\n:type(\"/\")\n");
}

Test(shrink, an_input_from_the_games_sampler_replays_and_shrinks) {
    expect_output(REPLAY_AND_SHRINK("sampled") "grep -o ':key_down.*' cut.lua", 0,
                  "1\n1\n1\n:key_down(\"pointer\")\n");
}
