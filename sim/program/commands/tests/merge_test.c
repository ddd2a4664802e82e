// What "retick merge" gathers, and how it judges shards that are missing, broken or repeated.
#include "project.h"

static void set_up(void) {
    open_project();
    given_file("shards.sh", "for i in $1; do retick run --seeds 4 --shard $i --out shards/${i%/*} "
                            "${2:-} >/dev/null; done; true");
}

TestSuite(merge, .init = set_up, .fini = terminal_close);

#define DUMP                                                                                       \
    "dump() { sqlite3 $1/results.db \"SELECT scenario, seed, outcome, digest, "                    \
    "(SELECT group_concat(stable_id || tick || detail) FROM findings WHERE run_id = runs.id),"     \
    "(SELECT group_concat(name || value) FROM figures WHERE run_id = runs.id),"                    \
    "(SELECT group_concat(name || count) FROM reached WHERE run_id = runs.id) "                    \
    "FROM runs ORDER BY 1, 2\"; };"

Test(merge, four_shards_under_gnu_parallel_equal_one_unsharded_run) {
    expect_output(
        DUMP
        "cp \"$GAMES/one.so\" decay.so; sed \"s/'decay'/'calm'/; s/'3s'/'1ms'/\" "
        "decay.lua >calm.lua; words='run decay.lua calm.lua --seeds 3 --record';"
        "$REAL $words --out whole --json >whole.json;"
        "HOME=$PWD parallel --will-cite $REAL $words --shard {}/4 --out shards/{} ::: 1 2 3 4 "
        "&>/dev/null; $REAL merge shards --json >merged.json; echo $?; rm -r shards;"
        "diff <(dump whole) <(dump retick-out) && diff -r whole/traces retick-out/traces &&"
        "jq -sc 'map([.passed, .failed, .digest]) | unique | map(.[:2])' whole.json merged.json;"
        "sql 'SELECT trace FROM runs' | xargs ls | wc -l;"
        "eval \"$(jq -r '.findings[0].reproduce' merged.json)\" | grep -c '^FAIL'",
        1, "1\n[[3,3]]\n6\n1\n");
}

Test(merge, repeating_it_changes_nothing_and_leaves_the_shards_alone) {
    expect_output(
        "sh shards.sh '1/2 2/2'; cp -r shards before; retick merge shards/1 &>/dev/null;"
        "retick merge shards --json | jq -c '[.added_runs, .passed, .failed]';"
        "sql .dump >first; for words in shards 'shards/* before' retick-out .; do "
        "retick merge $words --json | jq -c '[.added_runs, .passed, .failed]'; done | uniq;"
        "sql .dump | cmp - first && diff -r before shards",
        0, "[4,6,2]\n[0,6,2]\n");
}

Test(merge, the_reports_cover_all_shards) {
    expect_output(
        "sh shards.sh '1/2 2/2'; retick merge shards --junit j.xml --summary s.md | tail -3 |"
        "cut -d' ' -f1-6; xmllint --xpath 'concat(count(//testcase), count(//failure))' "
        "j.xml; grep -o '^##.*\\|2 runs, seeds.*' s.md",
        0,
        "8 new runs from 2 databases\n6 passed, 2 failed  digest\n"
        "results: retick-out/results.db\n82\n## retick merge: failed\n### Findings\n"
        "2 runs, seeds 2, 4.\n");
}

Test(merge, missing_shards_are_named_and_no_report_passes) {
    expect_output("sh shards.sh '3/6 5/6'; retick merge shards --junit j.xml --summary s.md "
                  "2>&1 >/dev/null | sed 's, from this job: .*,,'",
                  2,
                  "retick: shards 1 to 2 of 6 are missing\nretick: shard 4 of 6 is missing\n"
                  "retick: shard 6 of 6 is missing\n");
    expect_output("xmllint --xpath 'string(//error/@type)' j.xml; grep '^## ' s.md", 0,
                  "incomplete\n## retick merge: incomplete\n");
}

Test(merge, a_shard_of_another_job_or_commit_fills_no_gap) {
    const char *gaps = "retick merge shards --json 2>/dev/null | jq '.missing_shards | length'";
    expect_output("sh shards.sh 1/2; sh shards.sh 2/2 '--set a=1'", 0, "");
    expect_output(gaps, 2, "2\n");
    expect_output("rm -r shards/2; sh shards.sh 2/2 '-j 1 --junit j.xml'", 0, "");
    expect_output(gaps, 1, "0\n");
    expect_output("sqlite3 shards/2/results.db \"UPDATE invocations SET git_commit = 'abc'\";"
                  "rm -r retick-out",
                  0, "");
    expect_output(gaps, 2, "2\n");
}

Test(merge, a_killed_shard_is_unfinished_until_it_is_run_again) {
    given_file("scenarios/a.lua", "pass|joins\nsignal-9|stop\n");
    expect_mention("retick run -j1 --out shards/1 | cat; retick merge shards", 2,
                   "a job didn't finish: retick run -j1");
    given_file("scenarios/a.lua", "pass|joins\npass|stop\n");
    expect_mention("retick run --out shards/1 >/dev/null; retick merge shards", 0, "2 passed, 0 f");
}

Test(merge, a_shard_that_was_merged_while_it_ran_is_completed_later) {
    expect_output("sh shards.sh 1/1; cp -r shards early; sqlite3 early/1/results.db 'PRAGMA "
                  "foreign_keys = on; DELETE FROM runs WHERE number > 3; UPDATE invocations SET "
                  "finished_at = NULL, exit_status = NULL'; for from in early shards early; do "
                  "retick merge $from --json 2>/dev/null | jq .added_runs; done;"
                  "sql 'SELECT exit_status, (SELECT count(*) FROM runs) FROM invocations'",
                  0, "3\n5\n0\n1|8\n");
}

Test(merge, a_later_pass_in_one_source_hides_no_failure_in_another) {
    expect_mention("for build in gcc clang; do retick run --seed 2 --out $build; done >/dev/null;"
                   "sqlite3 clang/results.db \"DELETE FROM findings; UPDATE runs SET outcome = "
                   "'passed', digest = '1' WHERE outcome = 'failed'\"; retick merge gcc clang",
                   1, "1 run was made more than once, with different results");
    expect_mention("retick merge gcc clang", 1, "2 passed, 1 failed");
}

Test(merge, files_of_one_name_are_both_kept_and_scenarios_still_find_their_game) {
    expect_output(
        "cp \"$GAMES/one.so\" decay.so; $REAL run decay.lua --out deep/down/1 >/dev/null;"
        "$REAL shrink deep/down/1/traces/* --out deep/down/1 >/dev/null;"
        "mkdir -p retick-out/traces; other=retick-out/traces/$(ls deep/down/1/traces | head -1);"
        "echo other >$other; for i in 1 2; do $REAL merge deep >/dev/null; done; cat $other;"
        "ls retick-out/traces/*-????????????????.rtk | wc -l;"
        "cmp $(sql 'SELECT trace FROM findings') deep/down/1/traces/$(basename $other); rm -r deep;"
        "$REAL run $(sql 'SELECT path FROM current_findings JOIN shrunk_scenarios AS shrunk "
        "ON shrunk.id = shrunk_scenario_id') | grep -c ^FAIL",
        1, "other\n1\n1\n");
}

Test(merge, a_bad_source_is_named_and_the_others_are_kept) {
    expect_output("sh shards.sh '1/4 2/4 3/4 4/4'; truncate -s 9000 shards/1/results.db;"
                  "sqlite3 shards/2/results.db 'PRAGMA user_version = 99';"
                  "echo 'These are notes, and no database at all.' >shards/3/results.db;"
                  "retick merge shards 2>&1 | grep -o 'shards/.*db: [a-zA-Z ]*';"
                  "sql 'SELECT count(*) FROM runs'",
                  0,
                  "shards/1/results.db: the database is damaged\n"
                  "shards/2/results.db: a newer Retick wrote this database \n"
                  "shards/3/results.db: this is not a database\n2\n");
    expect_mention("retick merge", 2, "name the shards' folders");
    expect_mention("retick merge scenarios", 2, "there is no results.db in scenarios");
    expect_mention("touch empty.db; retick merge empty.db", 2, "hold no runs");
}

Test(merge, odd_characters_in_a_sources_path_are_only_a_path) {
    expect_mention("retick run --out 'file:a b?mode=rw#%41é' >/dev/null; retick merge file:*", 0,
                   "2 new runs");
}

// A limit on the size of files kills the merge in the middle of a write.
Test(merge, one_that_is_cut_off_anywhere_can_be_repeated) {
    expect_output(DUMP
                  "sh shards.sh '1/3 2/3 3/3'; retick merge shards --out whole >/dev/null;"
                  "for kib in 20 70 100 130 160; do rm -rf retick-out;"
                  "(ulimit -c 0 -f $kib; retick merge shards; echo $? >&3) 3>>ends &>/dev/null;"
                  "retick merge shards >/dev/null; diff <(dump whole) <(dump retick-out); done;"
                  "test $(grep -cvx 1 ends) -ge 3",
                  0, "");
}

// The pipe holds the merge in its first source until the signal has been sent.
Test(merge, an_interrupt_ends_it_after_the_current_source) {
    expect_output(
        "sh shards.sh '1/2 2/2'; mkdir shards/1/traces; mkfifo shards/1/traces/a.rtk;"
        "retick merge shards --json >out & exec 3>shards/1/traces/a.rtk; kill $!; exec 3>&-;"
        "wait $! 2>/dev/null; echo $?; jq .added_runs out; sql 'SELECT count(*) FROM runs'",
        0, "143\n4\n4\n");
}
