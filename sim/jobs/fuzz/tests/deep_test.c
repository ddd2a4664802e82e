// Searches that take seconds. Each ends at its findings, long before its limit of runs.
#include "cli/tests/terminal.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static void open_terminal(void) {
    terminal_open();
    setenv("T", PROGRAM_FOLDER "/sim/jobs/fuzz/traps-1.so", 1);
    setenv("DEEP", PROGRAM_FOLDER "/games/deep", 1);
}

TestSuite(deep, .init = open_terminal, .fini = terminal_close);

#define FUZZ "retick fuzz -j 1 --runs 40000 "

// The scenario must fail on the game, and pass on its healthy twin.
static void expect_found(const char *game, const char *finding) {
    setenv("GAME", game, 1);
    expect_output(FUZZ "$DEEP/$GAME.so --findings 1 --json | jq -r '(.findings[] | "
                       "[.kind, .cause, .system] | join(\" \")), .edges_covered > 10'",
                  1, finding);
    expect_mention("retick run retick-out/scenarios", 1, "0 passed, 1 failed");
    expect_mention("retick run retick-out/scenarios --game $DEEP/$GAME-healthy.so", 0, "1 passed");
}

Test(deep, finds_a_desync_behind_four_commands) {
    expect_found("forge", "desync unsaved-state grind\ntrue\n");
}

Test(deep, finds_a_desync_behind_four_inputs) {
    expect_found("dojo", "desync unsaved-state advance\ntrue\n");
}

Test(deep, finds_a_crash_on_a_reused_handle) {
    expect_found("harbour", "crash  sail\ntrue\n");
}

Test(deep, goes_on_past_each_kind_of_finding_and_keeps_one_entry_for_each) {
    expect_output("retick fuzz $T -j 1 --runs 400 --set faults=crash,invariant,hang,desync "
                  "--timeout 50ms --json >out; "
                  "jq -r '.runs, .failed_runs > 20, (.shrunk | length)' out; "
                  "sql 'select kind from findings order by kind'; "
                  "sql 'select count(*) from shrunk_scenarios join findings using (stable_id)'; "
                  "for trace in $(jq -r '.findings[].trace' out); do "
                  "retick replay $trace --out again >/dev/null; echo -n $?; done",
                  0, "400\ntrue\n4\ncrash\ndesync\nhang\ninvariant\n4\n1111");
}

Test(deep, goes_on_after_a_game_ends_its_process) {
    expect_output("retick fuzz $T -j 1 --runs 80 --set faults=exit --json >out; "
                  "jq -r '.runs, .failed' out; "
                  "eval $(jq -r '.findings[].reproduce' out) | grep -c 'exited with status 3'",
                  1, "80\n1\n1\n");
}

Test(deep, the_corpus_carries_a_finding_over_to_a_changed_game) {
    expect_mention("cp $T game.so; " FUZZ "./game.so --set faults=crash --findings 1", 1, "abort");
    expect_mention("cp ${T%1.so}2.so game.so; cd retick-out/corpus/game; "
                   "find . -type f ! -name 'found-*' -delete; cd ../../..; "
                   "retick fuzz ./game.so --set faults=crash --runs 1 -j 1",
                   1, "abort");
}

Test(deep, tries_the_strings_that_a_game_compares_with) {
    expect_output(
        "retick fuzz $T -j 1 --runs 300 --json | jq '.reached | .password > 0, .treasure'", 0,
        "true\n0\n");
}

Test(deep, blames_no_run_for_what_earlier_ones_left_in_the_process) {
    expect_output("retick fuzz $T -j 1 --runs 60 --set faults=leak --json | "
                  "jq -r '.runs, (.failed_runs | . > 0 and . < 10), .failed, .warnings[0][:25]'",
                  0, "60\ntrue\n0\na run failed in a process\n");
}

Test(deep, the_manual_starts_a_search_with_coverage) {
    expect_output("ln -s $SOURCE/{core,scenarios} . && "
                  "sed -n '/^clang -g/,/^```$/p' $SOURCE/docs/finding-bugs.md | "
                  "sed '$d; s/--time 60/--runs 20 -j 1/' | bash -e | grep -c ' edges, '",
                  0, "1\n");
}
