// Nothing that an earlier or unfinished command left behind passes for a verdict.
#include "project.h"

#define FILES " --junit j.xml --summary s.md"
#define VERDICTS "xmllint --xpath 'count(//error)' j.xml; grep '^## ' s.md | tail -1"

static void set_up(void) {
    open_project();
    expect_output("retick run" FILES " >log && retick report >log", 0, "");
}

TestSuite(stale, .init = set_up, .fini = terminal_close);

Test(stale, a_command_that_cannot_begin_says_so_in_the_files_for_ci) {
    expect_output(
        "cp j.xml green.xml; for words in 'run --sedes 2' 'run nowhere' 'run --known nowhere' "
        "'run --out log' 'check nowhere' 'merge nowhere'; do cp green.xml j.xml;"
        "retick $words" FILES " 2>log; " VERDICTS
        "; done | sed 's/retick [a-z]*://' | sort | uniq -c | xargs",
        0, "6 ## incomplete 6 1\n");
}

Test(stale, a_forgotten_value_costs_no_file) {
    expect_output(
        "echo mine >game.so; retick check --junit game.so --summary game.so 2>log; cat game.so", 0,
        "mine\n");
}

Test(stale, a_command_that_is_killed_while_it_lists_leaves_no_green_file) {
    expect_output("echo 'kill-on-load|a' >scenarios/b.lua; bash -c 'retick run --junit j.xml; :' "
                  "&>log; wc -c <j.xml",
                  0, "0\n");
}

Test(stale, report_and_merge_know_of_a_refusal_until_the_command_is_given_again) {
    expect_output(
        "echo oops >scenarios/b.lua; retick run 2>log; retick report >log; echo $?;"
        "retick merge retick-out --out all &>log; echo $?; rm scenarios/b.lua; retick run >log;"
        "retick report >log; echo $?; retick merge retick-out --out all >log",
        0, "retick: this job didn't make all its runs: retick run\n2\n2\n0\n");
}

Test(stale, a_job_that_was_killed_or_interrupted_is_no_pass_though_it_passed_before) {
    expect_output(
        "for signal in 9 2; do echo 'pass|ends' >scenarios/b.lua; retick run >log;"
        "echo \"signal-$signal|ends\" >scenarios/b.lua; bash -c 'trap : INT; retick run; :' &>log;"
        "retick report &>log; echo $?; retick merge retick-out --out all &>log; echo $?; done | "
        "xargs",
        0, "2 2 2 2\n");
}

Test(stale, report_passes_no_empty_database_lone_shard_or_run_without_a_verdict) {
    expect_mention("mkdir none; : >none/results.db; retick report --out none", 2, "holds no run");
    expect_mention("retick run --shard 1/2 --out half >log; retick report --out half --json", 2,
                   "\"message\": \"only 1 of 2 shards");
    expect_mention("echo 'misspell|typo' >scenarios/b.lua; retick run &>log; retick report", 2,
                   "1 without a verdict");
}

Test(stale, a_report_that_fails_leaves_no_earlier_page) {
    expect_output("retick report nowhere.rtk 2>log; test -e retick-out/report.html", 1, "");
}

Test(stale, json_keeps_every_digit_of_a_seed) {
    expect_output(
        "retick run --seed 9007199254740992 --seeds 3 --json | jq -c '[.findings[].seed]'", 1,
        "[9007199254740992,\"9007199254740994\"]\n");
}
