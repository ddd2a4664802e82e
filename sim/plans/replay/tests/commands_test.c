// retick replay and retick diff, as a user types them.
#include "shell.h"

#include <criterion/parameterized.h>
#include <string.h>

TestSuite(replay, .init = open_shell, .fini = terminal_close);

// Leaves the run's report in found.json, and its trace in a.rtk.
static void find_fault(const char *game, const char *fault) {
    setenv("GAME", game, 1);
    setenv("FAULT", fault, 1);
    setenv("LIMIT", strcmp(fault, "hang") == 0 ? "100ms" : "10", 1);
    expect_output(
        "retick check ./$GAME.so --set fault=$FAULT --seed 2 --ticks 200 --timeout $LIMIT "
        "--json >found.json",
        1, "");
    expect_output("cp retick-out/traces/*.rtk a.rtk", 0, "");
}

typedef struct faulty_game {
    char game[16], fault[16], kind[16];
} faulty_game;

ParameterizedTestParameters(replay, repeats_the_finding_and_sees_it_gone_once_fixed) {
    static faulty_game games[] = {
        {"counters", "global", "desync"},  {"counters", "frames", "desync"},
        {"counters", "clock", "desync"},   {"counters", "random", "desync"},
        {"counters", "stack", "desync"},   {"counters", "heap", "desync"},
        {"counters", "address", "desync"}, {"counters", "pointer", "desync"},
        {"counters", "load", "crash"},     {"counters", "create", "crash"},
        {"counters", "hang", "hang"},      {"counters", "invariant", "invariant"},
        {"tally", "global", "desync"},     {"tally", "frames", "desync"},
        {"tally", "clock", "desync"},      {"tally", "stack", "desync"},
        {"tally", "address", "desync"},    {"tally", "crash", "crash"},
    };
    return cr_make_param_array(faulty_game, games, sizeof games / sizeof *games);
}

ParameterizedTest(faulty_game *with, replay, repeats_the_finding_and_sees_it_gone_once_fixed) {
    find_fault(with->game, with->fault);
    expect_output("retick replay a.rtk --json >again.json", 1, "");
    setenv("KIND", with->kind, 1);
    expect_output(
        "jq -sc 'map(.findings[0] | {kind, tick, machine, field, message, detail}) as $f"
        "| [$f[0] == $f[1], $f[0].kind == env.KIND, (.[1].traces[0] | .verdict, .as_recorded)]' "
        "found.json again.json",
        0, "[true,true,\"recurs\",true]\n");
    expect_mention("retick replay a.rtk --set fault=none", 0, "is gone");
}

Test(replay, is_the_command_that_a_failure_suggests) {
    find_fault("tally", "global");
    expect_mention("eval \"$(jq -r .findings[0].reproduce found.json)\"", 1,
                   "recurs in the build that recorded it");
}

// With "other", every hash after tick 6 differs, as do the server's patches and a joiner's world.
Test(replay, compares_a_changed_game_with_its_own_server_and_not_with_the_recorded_hashes) {
    given_file("late.lua", "scenario('late', { game = './tally.so' }, function(sim)\n"
                           "  sim:join('early', { link = 'delay 50ms' })\n"
                           "  sim:wait('2s')\n"
                           "  sim:join('late', { link = 'delay 20ms' })\n"
                           "  sim:wait('1s')\n"
                           "end)\n");
    expect_output("retick run late.lua >/dev/null && ls retick-out", 0, "results.db\n");
    expect_output("retick run late.lua --record >/dev/null", 0, "");
    expect_output("retick replay retick-out --json | jq -c '.traces[] | [.verdict, .as_recorded]'",
                  0, "[\"clean\",true]\n");
    expect_output("retick replay retick-out --set fault=other --json | "
                  "jq -c '.traces[] | [.verdict, .as_recorded]'",
                  0, "[\"clean\",false]\n");
    expect_output("retick replay retick-out --set fault=global --json | jq -r .traces[].verdict", 1,
                  "new\n");
    expect_mention("retick replay retick-out --set falut=none", 2, "did you mean \"fault\"");
}

Test(replay, takes_a_folder_as_a_suite_and_goes_on_past_a_bad_file) {
    find_fault("tally", "global");
    expect_output("retick check ./counters.so --ticks 50 --seed 1 --record >/dev/null", 0, "");
    expect_mention("retick replay retick-out/traces --junit all.xml", 1, "1 passed, 1 failed");
    expect_output("grep -c '<testcase' all.xml", 0, "2\n");
    expect_mention("echo hello >retick-out/traces/0.rtk; retick replay retick-out/traces", 2,
                   "1 passed, 1 failed, 1 without a verdict");
    expect_mention("mkdir none; retick replay none", 2, "there are no traces");
}

Test(replay, says_why_a_file_or_a_game_is_unusable) {
    find_fault("tally", "global");
    expect_mention("retick replay a.rtk --game ./counters.so", 2,
                   "a.rtk: the trace is of the game \"tally\", and not of \"counters\"");
    expect_mention("retick replay a.rtk --game ./wider-tally.so", 2, "has \"Tally.extra float\"");
    const char *commands[] = {"replay", "diff"};
    for (int i = 0; i < 2; i++) {
        setenv("DO", commands[i], 1);
        expect_output("put() { cp a.rtk b.rtk; printf $2 | dd of=b.rtk bs=1 seek=$1 conv=notrunc "
                      "status=none; }; put 8 '\\002'; mv b.rtk new.rtk; put 900 damage",
                      0, "");
        expect_mention("retick $DO new.rtk", 2, "new.rtk: the trace has version 2");
        expect_mention("retick $DO b.rtk", 2, "b.rtk: the trace is damaged");
        expect_mention("retick $DO found.json", 2, "found.json: this is not a Retick trace");
        expect_mention("retick $DO missing.rtk", 2, "can't read missing.rtk");
        expect_output("retick $DO b.rtk --json 2>/dev/null | jq '.errors | length'", 2, "1\n");
    }
}

Test(replay, plays_a_cut_trace_as_far_as_it_goes_and_never_passes_it) {
    expect_output("retick check ./tally.so --seed 1 --record >/dev/null", 0, "");
    expect_mention("head -c 9000 retick-out/traces/*.rtk >cut.rtk; retick replay cut.rtk", 2,
                   "cut.rtk is cut off, so nothing after tick");
    expect_output("retick replay cut.rtk --json 2>/dev/null | jq -r .traces[].verdict", 2,
                  "incomplete\n");
    expect_mention("retick replay cut.rtk --tick 20", 2, "Tally.ticks = 20\n");
    expect_mention("retick replay . ", 2, "1 passed");
    expect_mention("retick diff cut.rtk", 2, "cut.rtk is cut off");
    expect_mention("retick diff retick-out/traces/* cut.rtk", 2, "cut.rtk is cut off");
    expect_mention("retick shrink cut.rtk", 2, "cut.rtk is cut off");
    expect_mention("head -c -9 retick-out/traces/*.rtk >cut.rtk; retick shrink cut.rtk", 2,
                   "cut.rtk is cut off");
    expect_mention("retick replay cut.rtk --set fault=global", 1, "desync");
}

Test(replay, does_not_call_a_finding_gone_if_the_game_no_longer_gets_there) {
    given_file("s.lua", "scenario('ring', { game = './bells.so' }, function(sim)\n"
                        "  local ann = sim:join('ann') sim:wait_until_playing()\n"
                        "  ann:command('Ring', { bell = sim:world():find('Bell') }) sim:settle()\n"
                        "end)\n");
    expect_output("retick run s.lua >/dev/null", 1, "");
    expect_mention("retick replay retick-out --set cracked=no", 0, "is gone");
    expect_mention("retick replay retick-out --set pitch=2", 2, "command Ring");
}

Test(replay, prints_the_state_of_any_machine_at_any_tick) {
    find_fault("tally", "clock");
    expect_mention("retick replay a.rtk --tick 42 --machine server", 1,
                   "\"server\" at tick 42:\n    Tally.ticks = 42\n");
    expect_output("retick replay a.rtk --tick 0 --json | jq -c '.traces[0].state.fields[0]'", 1,
                  "{\"field\":\"Tally.ticks\",\"value\":\"0\"}\n");
    expect_mention("retick replay a.rtk --tick 5000", 2, "has no state at tick 5000");
    expect_mention("retick replay a.rtk --tick 1 --machine sever", 2, "did you mean \"server\"");
}

Test(replay, stops_in_gdb_at_the_start_of_the_bad_system) {
    find_fault("tally", "crash");
    expect_mention("printf 'bt 1\\n' | retick replay a.rtk --gdb", 0, "#0  spoil (");
}

Test(replay, runs_the_plan_or_the_script_for_what_steps_cannot_show) {
    given_file("s.lua", "scenario('planted', { game = 'pong' }, function(sim)\n"
                        "  local ann = sim:join('ann', { link = 'delay 30ms' })\n"
                        "  sim:wait_until_playing()\n"
                        "  ann:corrupt('Body')\n"
                        "  sim:wait('1s')\n"
                        "end)\n"
                        "scenario('wrong', { game = 'pong' }, function(sim)\n"
                        "  sim:join('ann') sim:wait('1s')\n"
                        "  expect.equal(1, 2)\n"
                        "end)\n");
    expect_output("retick run s.lua >/dev/null", 1, "");
    expect_output("retick replay retick-out --json | jq -r '.findings[].kind, .traces[].verdict'",
                  1, "desync\nexpectation\nrecurs\nrecurs\n");
    expect_mention("sed -i 's/1, 2/2, 2/' s.lua; retick replay retick-out/traces/wrong*", 0,
                   "is gone");
    expect_mention("rm s.lua; retick replay retick-out/traces/wrong*", 2, "use retick run");
}

Test(replay, runs_a_script_again_with_the_seed_that_it_had) {
    given_file("s.lua", "scenario('seven', { game = 'pong', seed = 7 }, function(sim)\n"
                        "  sim:join('ann') expect.not_equal(sim.seed, 7)\n"
                        "end)\n");
    expect_mention("retick run s.lua >/dev/null; retick replay retick-out", 1, "recurs");
}

// ---- retick diff

// One is a desync against the server, and the other against the reference.
Test(replay, diff_names_the_field_and_both_values_without_the_game) {
    expect_output("ln -sf \"$BUILT\"/tally.so game.so", 0, "");
    const char *faults[] = {"global", "clock"};
    for (int i = 0; i < 2; i++) {
        expect_output("rm -rf retick-out; cp --remove-destination game.so tally.so", 0, "");
        find_fault("tally", faults[i]);
        expect_output("rm tally.so; retick diff a.rtk --json >diff.json", 1, "");
        expect_output("jq -s 'map(.findings[0] | {tick, machine, field, message}) | .[0] == .[1]' "
                      "found.json diff.json",
                      0, "true\n");
        expect_output("retick replay a.rtk --game ./game.so --json "
                      "--tick $(jq .findings[0].tick diff.json) >state.json",
                      1, "");
        expect_output(
            "jq -s '.[0].differences[0] as $d | $d.left != $d.right and "
            "(.[1].traces[0].state.fields | index({field: $d.field, value: $d.right}) >= 0)' "
            "diff.json state.json",
            0, "true\n");
    }
}

Test(replay, diff_points_to_replay_for_a_finding_that_is_no_difference) {
    find_fault("tally", "crash");
    expect_mention("retick diff a.rtk", 2, "holds a finding that only retick replay can show");
}

Test(replay, diff_does_not_pass_ticks_that_it_could_not_compare) {
    expect_output("printf '1 1\\n9 2\\n' >short; printf '1 1\\n9 2\\n12 3\\n' >long;"
                  "for log in short long; do retick import $log $log.rtk --game ./counters.so;"
                  "done >/dev/null",
                  0, "");
    expect_mention("retick diff long.rtk long.rtk", 0, "no difference");
    expect_mention("retick diff long.rtk", 2, "nothing was compared");
    expect_mention("retick diff short.rtk long.rtk", 2, "in long.rtk has 3 confirmed ticks that");
    expect_mention("retick diff long.rtk short.rtk", 2, "in long.rtk has 3 confirmed ticks that");
}

Test(replay, diff_finds_where_two_builds_diverge) {
    expect_output(
        "for fault in none other; do retick check ./tally.so --ticks 50 --seed 1 --record "
        "--set fault=$fault --out $fault >/dev/null; done",
        0, "");
    expect_mention("retick diff none/traces/*", 0, "no difference in");
    expect_mention("retick diff none/traces/* none/traces/*", 0, "no difference in");
    expect_mention("retick diff none/traces/* other/traces/*", 1, "desync at tick 7:");
    expect_mention("./own-netcode own.rtk none 0; retick diff none/traces/* own.rtk", 2,
                   "was recorded with the game \"tally\", but own.rtk with \"counters\"");
}

// ---- A game with its own netcode

Test(replay, finds_the_fault_in_one_peers_own_trace) {
    expect_output("./own-netcode own.rtk none 1", 0, "");
    expect_mention("retick replay own.rtk", 2, "pass --game");
    expect_mention("retick replay own.rtk --game ./counters.so --tick 120", 0,
                   "players[0].sum = 71\n");
    expect_output("retick replay own.rtk --game ./counters.so --set fault=global --json | "
                  "jq -c '.findings[] | [.tick, .field, .cause]'",
                  1, "[100,\"tainted\",\"unsaved-state\"]\n");
}

Test(replay, diff_distinguishes_different_inputs_from_different_checksums) {
    expect_output("./own-netcode a.rtk none 1; ./own-netcode b.rtk none 2; "
                  "./own-netcode c.rtk global 1",
                  0, "");
    expect_mention("retick diff a.rtk b.rtk", 1,
                   "desync at tick 50: \"me in b.rtk\" differs from \"me in a.rtk\"\n"
                   "    they ran this tick with different inputs:\n"
                   "      me in a.rtk  01:00 00:00 - -\n"
                   "      me in b.rtk  02:00 00:00 - -\n");
    expect_mention("retick diff a.rtk c.rtk", 1, "desync at tick 100:");
}
