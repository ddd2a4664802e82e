// What "retick run" prints, stores and exits with.
#include "terminal.h"

#include <criterion/criterion.h>

static void set_up(void) {
    terminal_open();
    given_file("scenarios/a.lua", "pass|joins\nfail-even|steers\n");
}

TestSuite(run, .init = set_up, .fini = terminal_close);

Test(run, a_clean_suite_exits_0_and_stores_each_run) {
    expect_mention("retick run", 0, "ok    joins\nok    steers\n\n2 passed, 0 failed  digest ");
    expect_output("sql 'SELECT scenario, seed, outcome FROM runs ORDER BY 1;"
                  "SELECT sum(value) FROM figures; SELECT sum(count) FROM reached;"
                  "SELECT command_line, exit_status, git_commit IS NULL FROM invocations'",
                  0, "joins|1|passed\nsteers|1|passed\n1200\n4\nretick run|0|1\n");
}

Test(run, a_failure_exits_1_and_says_how_to_repeat_it) {
    expect_mention("retick run --seeds 3", 1,
                   "ok    joins  3 seeds\n"
                   "FAIL  steers  seed 2\n"
                   "  desync at tick 212: \"slow\" differs from \"server\"\n"
                   "  at scenarios/a.lua:9\n"
                   "  output:\n"
                   "    game=own timeout=10000000 pcap=none\n"
                   "  reproduce: retick run scenarios/a.lua --scenario steers --seed 2\n"
                   "\n5 passed, 1 failed");
}

Test(run, a_scenarios_later_failures_are_brief) {
    expect_output("retick run --seeds 10 >log; grep -c reproduce: log; grep -c output: log", 0,
                  "5\n3\n");
}

Test(run, json_leaves_out_what_does_not_apply) {
    expect_output(
        "retick run --seeds 2 --json | jq -c '[.passed, .failed, (.digest | length)],"
        "(.findings[] | del(.id, .output, .reproduce))'",
        1,
        "[3,1,16]\n{\"scenario\":\"steers\",\"seed\":2,\"kind\":\"desync\",\"tick\":212,"
        "\"machine\":\"slow\",\"field\":\"Body.x\",\"message\":\"\\\"slow\\\" differs from "
        "\\\"server\\\"\",\"file\":\"scenarios/a.lua\",\"line\":9}\n");
}

Test(run, options_reach_the_script) {
    expect_mention("touch g.so; retick run --filter steers --seed 0x10 --game g.so --timeout 250ms "
                   "--set a=1 --set ' b = x=y' --set a=2 --pcap p/x.pcap; test -d p",
                   0, "game=g.so timeout=250000 pcap=p/x.pcap [a]=[2] [b]=[x=y]\n");
}

Test(run, the_printed_command_repeats_exactly_that_run_whatever_the_names) {
    given_file("-it's $x/a b.lua", "fail-even|it's \"$(touch x)\" é\nfail-even|it's\n"
                                   "fail-even|--\x1b[1m\t\xff\\'\n");
    expect_output("touch 'g !.so'; retick run --json --seed 4 --game 'g !.so' --set 'k=a *' "
                  "--timeout 1.5 -- -it* >all; jq -r '.findings[].reproduce' all | "
                  "while read -r command; do eval \"$command --json\" >one;"
                  "jq -c '.findings[] | [.scenario, .seed, .output]' one; done >again;"
                  "jq -c '.findings[] | [.scenario, .seed, .output]' all | diff - again &&"
                  "wc -l <again",
                  0, "3\n");
}

Test(run, output_does_not_depend_on_the_number_of_workers) {
    expect_output("for j in 1 5; do retick run --seeds 20 -j $j >$j;"
                  "retick run --seeds 20 -j $j --json >>$j; done; cmp 1 5",
                  0, "");
}

Test(run, the_digest_follows_the_seed_and_not_the_folder) {
    expect_output("cp -r scenarios moved; for words in scenarios $PWD/moved '--seed 4'; do "
                  "retick run --seed 2 --json $words | jq .digest; done | uniq -c | cut -c7",
                  1, "2\n1\n");
}

Test(run, shards_split_the_runs_and_their_digests_add_up) {
    expect_output("whole=$(retick run --seeds 5 --json --out whole | jq -r .digest);"
                  "for i in 1 2 3; do retick run --seeds 5 --shard $i/3 >/dev/null & done; wait;"
                  "echo $((0x$whole == $(sql \"SELECT group_concat('0x' || digest, '+') "
                  "FROM invocations\")));"
                  "sql \"SELECT count(*), count(DISTINCT scenario || seed) FROM runs\"",
                  0, "1\n10|10\n");
    expect_mention("retick run --shard 3/3", 0, "0 passed, 0 failed");
}

Test(run, a_worker_that_is_killed_blames_no_game_and_costs_its_own_run_only) {
    given_file("scenarios/0.lua", "die|falls over\n");
    expect_output("retick run --json 2>log | jq -c '[.passed, .failed, .findings]'", 2,
                  "[2,0,[]]\n");
    expect_mention("cat log", 0, "the run has no verdict, because its worker process was killed");
}

Test(run, bad_input_in_a_run_exits_2_and_is_reported_once_on_standard_error) {
    given_file("scenarios/0.lua", "misspell|typo\n");
    expect_output("retick run --seeds 3 2>&1 >/dev/null", 2,
                  "ERROR typo  seed 1\n  scenarios/0.lua:3: unknown field\n"
                  "  reproduce: retick run scenarios/0.lua --scenario typo --seed 1\n");
    expect_output(
        "retick run --json 2>/dev/null | jq -c '[.passed, .bad_input, .errors[].message]'", 2,
        "[2,1,\"scenarios/0.lua:3: unknown field\"]\n");
}

Test(run, a_warning_is_printed_once_and_fails_nothing) {
    given_file("w.lua", "warn|threaded\n");
    expect_output("retick run w.lua --seeds 3 | grep warn; sql 'SELECT count(*) FROM warnings'", 0,
                  "warn  threaded: threads are shared\n3\n");
}

Test(run, an_interrupt_sums_up_and_a_kill_loses_no_finished_run) {
    given_file("interrupt.lua", "signal-2|stop\npass|never\n");
    given_file("kill.lua", "signal-9|stop\n");
    expect_mention("retick run -j1 scenarios interrupt.lua --junit j.xml | cat", 130,
                   "2 passed, 0 failed, 2 not run");
    expect_output("xmllint --xpath 'concat(count(//testcase), //error/@message)' j.xml", 0,
                  "3the command was interrupted\n");
    expect_mention("retick run -j1 scenarios kill.lua | cat", 137, "ok    steers");
    expect_output("sql 'SELECT exit_status, count(*) FROM invocations JOIN runs "
                  "ON invocation_id = invocations.id GROUP BY invocation_id'",
                  0, "130|2\n|2\n");
}

Test(run, junit_goes_to_a_new_folder_and_a_bad_path_is_an_error) {
    expect_output("retick run --seeds 2 --junit ci/j.xml >/dev/null;"
                  "xmllint --xpath 'string(//testcase[failure]/@name)' ci/j.xml",
                  0, "steers (seed 2)\n");
    expect_mention("retick run --junit ci", 2, "can't write ci: Is a directory");
    expect_mention("retick run --junit /dev/full", 2, "No space left");
}

Test(run, a_bad_database_is_refused_before_any_run) {
    given_file("retick-out/results.db", "These are notes, and no database at all.\n");
    expect_output("retick run", 2,
                  "retick: retick-out/results.db: this is not a database. Move it away, or choose "
                  "another folder with --out.\n");
}

Test(run, the_commit_under_test_is_stored) {
    expect_output("git init -q . 2>/dev/null; git add .;"
                  "git -c user.name=a -c user.email=a@example.com -c commit.gpgsign=0 commit -qm a;"
                  "retick run >/dev/null; echo 'pass|new' >>scenarios/a.lua; retick run >/dev/null;"
                  "sql \"SELECT git_commit = '$(git rev-parse HEAD)', git_dirty FROM invocations\"",
                  0, "1|0\n1|1\n");
}

Test(run, progress_shows_on_a_terminal_only) {
    expect_mention("TERM=xterm script -qec 'retick run' /dev/null </dev/null", 0, "2/2 runs");
    expect_output("TERM=xterm script -qec 'retick run --json' /dev/null </dev/null | jq .passed", 0,
                  "2\n");
    expect_output("TERM=xterm retick run 2>&1 | tr -dc '\\r\\033'", 0, "");
}

Test(run, it_copes_with_few_descriptors_and_closed_streams) {
    expect_output("ulimit -n 24; retick run --filter joins --seeds 40 -j 40 <&- >&- 2>&-;"
                  "sql 'SELECT count(*) FROM runs'",
                  0, "40\n");
}

Test(run, the_manuals_queries_all_give_rows) {
    expect_output("retick run --seeds 2 >/dev/null; sed -n '/^```sql/,/^```$/{/```/!p}' "
                  "\"$SOURCE/docs/results.md\" | while read -rd ';' query; do "
                  "test -n \"$(echo \"$query;\" | sqlite3 retick-out/results.db)\" && echo rows ||"
                  "echo \"$query\"; done | uniq",
                  0, "rows\n");
}
