// How many seeds retick check tries, and that it keeps the trace of each failure.
#include "project.h"

static void set_up(void) {
    open_project();
    expect_output("cp \"$GAMES/mill.so\" .", 0, "");
}

TestSuite(seeds, .init = set_up, .fini = terminal_close);

#define CHECK "$REAL check ./mill.so --ticks 20 --players 1 --faults none "
#define TRIED                                                                                      \
    " --json | jq -c '[.passed, .failed, .known, .not_run, (.tried[]? | .seeds, .stopped_by)]'"

Test(seeds, check_stops_at_the_first_new_finding_with_any_number_of_workers) {
    expect_output("for j in 1 6; do " CHECK "--set fault=rare -j $j --out $j" TRIED
                  "; ls -A $j/traces | wc -l; ls -A $j | grep -c pending; done",
                  1, "[1,1,0,0,2,\"finding\"]\n1\n0\n[1,1,0,0,2,\"finding\"]\n1\n0\n");
    expect_mention("$REAL report --out 6 --time 0", 1, "1 failed");
    expect_mention(CHECK "--set fault=random", 1,
                   "tried 1 seed and stopped at the first new finding");
}

Test(seeds, check_goes_past_known_findings_and_shards_share_100_seeds) {
    expect_output(CHECK "--set fault=dust --shard 3/25 --known known --add-known" TRIED
                        "; sql 'SELECT group_concat(seed), runs_planned FROM runs, invocations'",
                  0, "[0,0,4,0,4,\"seeds\"]\n3,28,53,78|4\n");
}

Test(seeds, the_time_limit_leaves_each_game_one_seed_and_the_job_complete) {
    expect_output("cp mill.so other.so;" CHECK "./other.so --time 0.000001" TRIED
                  "; $REAL report >log && $REAL merge retick-out --out all >log",
                  0, "[2,0,0,0,1,\"time\",1,\"time\"]\n");
}

Test(seeds, a_run_without_a_verdict_ends_the_search) {
    expect_output(CHECK "--ignore Mill.none 2>log" TRIED, 2, "[0,0,0,0,1,\"error\"]\n");
}

Test(seeds, chosen_seeds_are_run_exactly) {
    expect_output(CHECK "--seed 1" TRIED ";" CHECK "--pcap p.pcap" TRIED ";" CHECK
                        "--seeds 2 --set fault=dust" TRIED,
                  1, "[1,0,0,0]\n[1,0,0,0]\n[0,2,0,0]\n");
    expect_mention(CHECK "--seeds 2 --time 5", 2, "--time can't be combined with");
}

Test(seeds, a_replay_keeps_every_digit_of_a_seed) {
    expect_output(CHECK "--seed 9007199254740993 --set fault=dust >log; $REAL replay "
                        "retick-out/traces --json | jq -c '[.findings[].seed, .traces[].seed]'",
                  1, "[\"9007199254740993\",\"9007199254740993\"]\n");
}

Test(seeds, a_trace_is_neither_replaced_by_another_nor_kept_twice) {
    expect_output(
        "mkdir b; cp \"$GAMES/mill-moved.so\" b/mill.so;"
        "trace() { $REAL check --players 2 --faults none --set fault=dust --json \"$@\" | jq -r "
        "'.findings[].trace'; };"
        "first=$(trace ./mill.so --ticks 20); cp $first kept;"
        "for words in './mill.so --ticks 20 --seed 1' 'b/mill.so --ticks 20' './mill.so "
        "--players 1'; do "
        "trace $words & trace $words & done | sort -u | wc -l;"
        "cmp $first kept; ls -A retick-out/traces | wc -l",
        0, "3\n3\n");
}
