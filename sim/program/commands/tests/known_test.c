// The file of known findings: how it is read and written, and that it hides nothing new.
#include "project.h"

static void set_up(void) {
    open_project();
    expect_output("retick run --seed 2 --json --out first | jq -r '.findings[0].id' >id", 1, "");
}

TestSuite(known, .init = set_up, .fini = terminal_close);

Test(known, a_known_finding_fails_nothing_but_shows_everywhere) {
    expect_mention(
        "echo $(<id) since the port >known;"
        "retick run --seeds 4 --known known --junit j.xml --summary s.md",
        0,
        "known steers  seed 2\n"
        "  known desync at tick 212: \"slow\" differs from \"server\"\n"
        "    note: since the port\n"
        "  reproduce: retick run scenarios/a.lua --scenario steers --seed 2 --known known\n"
        "\n6 passed, 0 failed, 2 known to fail");
    expect_output(
        "sql 'SELECT DISTINCT outcome, known_note FROM runs JOIN findings ON run_id = "
        "runs.id'; xmllint --xpath 'count(//skipped)' j.xml; grep -c 'since the port' s.md;"
        "retick run --seed 2 --known known --json | jq -c '[.known, .findings[].known]'",
        0, "known|since the port\n2\n1\n[1,true]\n");
}

Test(known, another_finding_still_fails) {
    given_file("scenarios/b.lua", "fail-even|brakes\n");
    expect_mention("retick run --seed 2 --known id", 1, "1 passed, 1 failed, 1 known to fail");
}

Test(known, the_file_reads_the_same_however_it_was_saved) {
    expect_output("id=$(<id); for text in '\\xef\\xbb\\xbf%s café\\r\\n' '# a\\r[ Steers ] # "
                  "b\\r\\t0x%s: café '"
                  " '\\n\\xc2\\xa0%s\\t# café\\n\\n'; do for each in $id ${id^^}; do "
                  "printf \"$text\" $each >known; retick run --seed 2 --known known --json |"
                  "jq -r '.findings[].known_note'; done; done | uniq -c | xargs",
                  0, "6 café\n");
}

Test(known, a_mistake_names_its_line_and_nothing_runs) {
    expect_output(
        "printf '# a\\r\\n\\r\\n12345 short\\r\\n' >known; retick run --known known", 2,
        "retick: known:3: expected a finding's id of 16 hexadecimal digits, a [scenario] or "
        "a # comment, but the line is \"12345 short\"\n");
    expect_mention("echo $(<id)0 >known; retick run --known known", 2, "known:1: expected");
    expect_mention("echo '[steers' >known; retick run --known known", 2,
                   "known:1: a scenario's name");
    expect_mention("iconv -t utf-16 id >known; retick run --known known", 2, "Save it as UTF-8");
    expect_mention("retick run --known /dev/zero", 2, "larger than the limit of 16 MiB");
    expect_mention("retick run --known scenarios", 2, "Is a directory");
    expect_mention("retick run --known nowhere", 2, "Pass --add-known to create it");
    expect_mention("retick run --add-known", 2, "--known FILE");
    expect_output("test -e retick-out", 1, "");
}

Test(known, a_stale_entry_is_pointed_out_only_by_runs_that_could_have_shown_it) {
    expect_output("printf '[STEERS]\\n%s\\n[elsewhere]\\n%016d\\n' $(<id) 1 >known;"
                  "retick run --known known | grep ^warn | sed s/$(<id)/ID/",
                  0,
                  "warn  known:2: the known finding ID didn't occur in 1 run of \"STEERS\". If it "
                  "is fixed, remove the line\n");
    expect_output("for words in '--seeds 2' '--filter joins' '--shard 2/2'; do retick run --known "
                  "known $words; done | grep -c 'remove the line'",
                  1, "0\n");
    expect_output("retick run --shard 1/2 >/dev/null; retick merge retick-out --known known "
                  "--summary s.md >/dev/null; grep -c 'remove the line' s.md",
                  1, "0\n");
    expect_mention("for i in 1 2; do retick run --shard $i/2 --out shards/$i; done >/dev/null;"
                   "retick merge shards --known known --summary s.md >/dev/null; cat s.md",
                   0, "known:2: the known finding");
}

Test(known, adding_keeps_what_is_there_and_adds_each_finding_once) {
    given_file("scenarios/b.lua", "fail-even|a [b] # c\n");
    expect_output(
        "printf '# mine\\r\\n%s' $(<id) >known; for i in 1 2 3; do retick run --seeds 6 "
        "--shard $i/3 --known known --add-known >/dev/null & done; wait;"
        "sed -E 's/^[0-9a-f]{16}/ID/' known; retick run --seed 2 --known known | tail -2 |"
        "cut -d' ' -f1-8 | head -1",
        0,
        "# mine\r\nID\r\n\r\n[a [b] # c]\r\nID  desync in Body.x\r\n"
        "1 passed, 0 failed, 2 known to fail\n");
}

Test(known, a_merge_judges_by_its_own_file) {
    expect_output("retick merge first --known known --add-known >/dev/null; echo $?;"
                  "grep -c $(<id) known; : >known; retick merge first --known known >/dev/null",
                  1, "0\n1\n");
}

#define FINDINGS " --json | jq -c '[.findings[] | [.field // .kind, .known]]'"

Test(known, an_early_known_desync_hides_no_later_fault) {
    expect_mention("cp \"$GAMES/one.so\" decay.so; $REAL run decay.lua --known known --add-known",
                   0, "added 1 finding to known");
    expect_output("cp \"$GAMES/two.so\" decay.so; $REAL run decay.lua" FINDINGS, 1,
                  "[[\"Clock.early\",null]]\n");
    expect_output("$REAL run decay.lua --known known" FINDINGS, 1,
                  "[[\"Clock.early\",true],[\"Clock.late\",null]]\n");
    expect_output("eval \"$(sql 'SELECT reproduce FROM latest_runs')\"" FINDINGS, 1,
                  "[[\"Clock.late\",null]]\n");
    expect_output("$REAL replay $(sql 'SELECT trace FROM current_findings WHERE known') "
                  "--known known" FINDINGS,
                  0, "[[\"Clock.early\",true]]\n");
}

Test(known, adding_takes_a_whole_chain_and_warns_where_a_run_must_end) {
    expect_output("cp \"$GAMES/crash.so\" decay.so; $REAL run decay.lua --known known --add-known |"
                  "grep -o 'added 2 findings\\|the rest of it is untested'",
                  0, "the rest of it is untested\nadded 2 findings\n");
}

Test(known, a_run_looks_past_16_desyncs_and_no_more) {
    expect_output("cp \"$GAMES/many.so\" decay.so; $REAL run decay.lua --known known --add-known |"
                  "grep -o 'added [0-9]* findings\\|the rest of it is untested'",
                  0, "the rest of it is untested\nadded 17 findings\n");
}
