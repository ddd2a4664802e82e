// What the real program makes of files as people save them, of full disks, and of Ctrl-C.
#include "terminal.h"

#include <criterion/criterion.h>

static void set_up(void) {
    terminal_open();
    // A limit on file sizes would stop a real game's machines from being mapped.
    setenv("FAKE", FAKE_PROGRAM, 1);
    given_file("ok.lua", "-- Café\nscenario('crème', { game = 'pong' }, function(sim)\n"
                         "  sim:join('a', { link = 'delay 100ms loss 5%' })\n"
                         "  sim:wait_until_playing()\n  sim:wait('100ms')\nend)\n");
}

TestSuite(bad_input, .init = set_up, .fini = terminal_close);

Test(bad_input, a_scenario_has_one_digest_however_it_was_saved_named_or_typed) {
    expect_output(
        "mkdir 'my files (é)'; sed '1s/^/\\xef\\xbb\\xbf/; s/$/\\r/' ok.lua "
        ">'my files (é)/a b.LUA'; tr '\\n' '\\r' <ok.lua >cr.lua;"
        "sed 's/delay 100ms/Delay 0.1s,/; s/5%/5 %/; s/100ms/100 ms/' ok.lua >typed.lua;"
        "for path in ok.lua my* cr.lua typed.lua; do LC_ALL=C retick run \"$path\" --json |"
        "jq -c '[.passed, .digest]'; done | uniq -c | cut -c7-11",
        0, "4 [1,\n");
}

Test(bad_input, a_script_that_lua_cannot_read_gets_the_likely_cause) {
    expect_mention("iconv -t utf-16 ok.lua >a.lua; retick run a.lua", 2, "save it as UTF-8");
    expect_mention("sed \"s/'a'/‘a’/\" ok.lua >a.lua; retick run a.lua", 2,
                   "a.lua:3: unexpected symbol near '<\\226>'. Outside strings");
    expect_mention("sed '4s/ /\\xc2\\xa0/' ok.lua >a.lua; retick run a.lua", 2, "no-break space");
    expect_mention("retick run \"$PROGRAM_FOLDER/games/pong.so\"", 2, "retick check GAME");
}

Test(bad_input, a_file_that_is_no_game_is_named_for_what_it_is) {
    expect_mention("retick check ./ok.lua", 2, "ok.lua is not a shared object");
    expect_mention("echo 'int a;' | cc -shared -fPIC -x c - -o a.so; retick check ./a.so", 2,
                   "exports no retick_game");
    expect_mention("printf '\\1' | dd of=a.so bs=1 seek=4 conv=notrunc status=none;"
                   "retick check ./a.so",
                   2, "built for the x32 ABI");
}

Test(bad_input, a_game_does_not_compile_for_another_layout_of_structs) {
    expect_output("for flag in -O0 -fpack-struct -fshort-enums; do cc $flag -fsyntax-only -x c "
                  "\"$SOURCE/core/include/retick/base.h\" 2>&1 | grep -c 'error.*usual ABI'; done",
                  1, "0\n1\n1\n");
}

Test(bad_input, a_database_that_cannot_be_used_is_explained_and_left_alone) {
    expect_output("retick run ok.lua >/dev/null; cp -r retick-out good", 0, "");
    expect_mention("sql 'PRAGMA user_version = 99'; retick run ok.lua", 2, "a newer Retick");
    expect_mention(
        "head -c 9000 good/results.db | tee cut >retick-out/results.db; retick run ok.lua", 2,
        "the database is damaged");
    expect_output("cmp cut retick-out/results.db", 0, "");
}

Test(bad_input, a_full_disk_stops_the_command_and_keeps_the_runs_before_it) {
    given_file("many.lua", "pass|joins\n");
    expect_output(
        "(ulimit -f 300; $FAKE run many.lua --seeds 500 --json 2>log) >out; echo $?;"
        "cat log; stored=$(sql 'SELECT count(*) FROM runs'); sql 'PRAGMA integrity_check';"
        "jq --argjson stored $stored '$stored > 0 and .not_run > 0' out",
        0, "2\nretick: retick-out/results.db: disk I/O error (File too large)\nok\ntrue\n");
    expect_mention("ulimit -f 8; $FAKE run many.lua --out new", 2, "(File too large)");
    expect_mention("$FAKE run many.lua --summary /dev/full", 2, "No space left");
}

Test(bad_input, a_full_disk_leaves_the_known_findings_as_they_were) {
    given_file("failing.lua", "fail-even|steers\n");
    expect_output(
        "printf '#%0409580d\\n' 0 | tee before >known; (ulimit -f 400; $FAKE run failing.lua "
        "--seed 2 --known known --add-known 2>&1 >/dev/null); cmp before known",
        0, "retick: can't write known: File too large\n");
}

Test(bad_input, a_trace_that_cannot_be_saved_costs_no_finding) {
    expect_mention(
        "mkdir retick-out; touch retick-out/traces; sed 's/^end/error \"no\" end/' ok.lua "
        ">a.lua; retick run a.lua",
        1, "the run has no trace: can't write");
}

// The signal goes to the whole group, as from a terminal, once a run has been stored.
Test(bad_input, ctrl_c_keeps_finished_runs_and_leaves_no_process) {
    given_file("endless.lua", "scenario('endless', { game = 'pong' }, function(sim)\n"
                              "  sim:join('a')\n  while true do sim:wait('1 s') end\nend)\n");
    expect_output("set -m; retick run ok.lua endless.lua -j2 >log & pid=$!; set +m;"
                  "until grep -qs ^ok log; do sleep 0.02; done;"
                  "workers=$(cat /proc/$pid/task/*/children); kill -INT -$pid;"
                  "trap : INT; wait $pid; echo $?; test -n \"$workers\" &&"
                  "for worker in $workers; do test ! -e /proc/$worker || echo left; done;"
                  "grep -o '1 not run' log; sql 'SELECT scenario FROM runs'",
                  0, "130\n1 not run\ncrème\n");
}
