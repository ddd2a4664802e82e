// retick report as a user types it, and the data that it puts in the page.
#include "cli/tests/terminal.h"

#include <criterion/criterion.h>

static void open_terminal(void) {
    terminal_open();
    expect_output("cp \"$PROGRAM_FOLDER\"/{sim/jobs/report/billboard,games/zoo/static-counter}.so "
                  "\"$SOURCE/sim/jobs/report/tests/billboard.lua\" .",
                  0, "");
}

TestSuite(report, .init = open_terminal, .fini = terminal_close);

#define RUN(scenario) "retick run billboard.lua --record --scenario " scenario " >log; "
#define REPORT(options) "retick report --time 0 " options " >log; "
#define DATA(filter)                                                                               \
    "sed -n 's|^<script id=\"data\"[^>]*>\\(.*\\)</script>$|\\1|p' retick-out/report.html | "      \
    "jq -c '" filter "'"
#define TIMELINE(filter) DATA(".timelines[0] | " filter)

Test(report, refuses_bad_input_and_writes_nothing) {
    expect_mention("retick report", 2, "retick-out/results.db: No such file or directory. Use");
    expect_mention("retick report billboard.lua --json | jq .errors[0].message", 2,
                   "billboard.lua: ");
    expect_mention("retick report {1..17}.rtk", 2, "at most 16 traces");
    expect_output("ls -d retick-out 2>log", 2, "");
    given_file("retick-out/results.db", "These are my notes, and no database.");
    expect_mention("retick report", 2, "this is not a database");
    expect_output("ls retick-out", 0, "results.db\n");
}

Test(report, the_manuals_commands_make_a_page_with_recorded_runs) {
    expect_output("PATH=$PROGRAM_FOLDER:$PATH bash -e <(sed -n '/^```sh/,/^```$/{/```/!p}' "
                  "\"$SOURCE/docs/results.md\") >log; " DATA(".timelines | length > 0"),
                  0, "true\n");
}

Test(report, exits_by_the_verdict_and_stores_no_run) {
    expect_output(RUN("calm") "retick report", 0,
                  "1 passed, 0 failed\nreport: retick-out/report.html\n");
    expect_output(RUN("parting") "retick report --time 0 --json | jq -c 'del(.size_bytes)'", 1,
                  "{\"report\":\"retick-out/report.html\",\"passed\":1,\"failed\":1,\"known\":0,"
                  "\"skipped\":0,\"bad_input\":0,\"timelines\":2,\"shrunk\":0,\"errors\":[]}\n");
    expect_output("sql 'select count(*) from invocations'", 0, "2\n");
}

Test(report, gives_a_timeline_the_rollbacks_and_packets_that_the_run_counted) {
    expect_output(RUN("calm")
                      REPORT("") "diff <(sql \"select value from figures where name in "
                                 "('bytes_sent', 'packets_lost', 'rollback_depth_max', "
                                 "'rollbacks') order by name\") <(" TIMELINE(
                                     ".lanes | (map(.sent[]) | add), (map(.lost[]) | add), "
                                     "(map(.depth[]) | max), (map(.rollbacks[]) | add)") ")",
                  0, "");
    expect_output(TIMELINE("[.rerun, .notes, (.lanes | map(.lost | add > 0))]"), 0,
                  "[true,[],[false,true,false]]\n");
    expect_output(TIMELINE(".lanes[1].events | map(.[1], .[4])"), 0,
                  "[\"Shown\",\"light\",\"Hidden\",\"notice\",\"Forgotten\",\"put_out\"]\n");
}

Test(report, marks_a_partition_and_a_crash_where_the_plan_has_them) {
    // Columns are 10 ms wide.
    expect_output(RUN("calm") REPORT("") TIMELINE(".lanes | map(.state | indices(5) | [min, max])"),
                  0, "[[null,null],[150,180],[null,null]]\n");
    expect_output(TIMELINE(".lanes[2].state | rindex(1)"), 0, "199\n");
}

#define ALONE                                                                                      \
    "[.rerun, (.lanes | length), .differing.rows[0].field, (.notes[0] | split(\": \")[1])]"

Test(report, shows_what_the_trace_alone_gives_and_says_why) {
    expect_output(RUN("parting") REPORT("--no-games") TIMELINE(ALONE), 0,
                  "[false,3,\"Ball.age\",\"the report was made with --no-games\"]\n");
    expect_mention("touch poison; " REPORT("") "rm poison; " TIMELINE(ALONE), 0,
                   "[false,3,\"Ball.age\",\"the process that played it ");
    expect_output("cp billboard.so moved.so; echo >>billboard.so; " REPORT("") TIMELINE(ALONE), 0,
                  "[false,3,\"Ball.age\",\"the game has changed since it was recorded\"]\n");
    expect_mention("rm billboard.so; " REPORT("") TIMELINE("[.rerun, .notes]"), 0, "billboard.so");
    expect_output(REPORT("--game ./moved.so") TIMELINE("[.rerun, .notes]"), 0, "[true,[]]\n");
}

Test(report, goes_on_without_a_trace_that_is_damaged_or_gone) {
    expect_mention(RUN("parting") "for t in retick-out/traces/*; do echo junk >$t; done; " REPORT(
                       "") TIMELINE(".error"),
                   0, ".rtk: ");
    expect_output("rm retick-out/traces/*; " REPORT("") DATA("[.timelines, (.findings | length)]"),
                  0, "[[],1]\n");
}

Test(report, finds_traces_in_a_folder_that_was_moved) {
    expect_output(RUN("calm") "mv retick-out 'my out'; retick report --out 'my out' --json | "
                              "jq .timelines",
                  0, "1\n");
}

Test(report, makes_a_page_of_a_trace_with_no_database) {
    expect_output(
        RUN("calm") "mv retick-out/traces/* calm.rtk; rm -r retick-out; " REPORT(
            "calm.rtk") "ls retick-out; " DATA("[.named[0].timeline, .timelines[0].rerun]"),
        0, "report.html\n[0,true]\n");
}

Test(report, shrinks_a_finding_once_and_keeps_the_scenario) {
    expect_output("retick check ./static-counter.so >log; for time in 600 600; do "
                  "retick report --time $time --json | jq .shrunk; done",
                  1, "1\n0\n");
    expect_mention(DATA(".findings[0].shrunk_text"), 0, "scenario(");
}

Test(report, follows_an_adapters_fields_up_to_the_tick_where_they_diverge) {
    expect_output("retick check ./static-counter.so >log; " REPORT("")
                      TIMELINE(".finding.machine as $bad | .fields | [.names[0].field, (.tracks | "
                               "map(select(.machine == \"server\" or .machine == $bad).values[0] | "
                               "[foreach .[] as $v (null; if $v == 0 then . else $v end)]) | "
                               ".[0][-2] == .[1][-2], .[0][-1] != .[1][-1])]"),
                  0, "[\"ships[0].barrel\",true,true]\n");
    expect_output("rm -r retick-out; retick check --seed 1 "
                  "\"$PROGRAM_FOLDER/games/zoo/static-counter-healthy.so\" "
                  "--ticks 100 --record >log; " REPORT("")
                      TIMELINE("[.notes, (.fields.names | length)]"),
                  0, "[[],3]\n");
}

Test(report, thins_drawings_out_and_says_so) {
    expect_output(RUN("calm --set confetti=1000") REPORT("")
                      TIMELINE("(tojson | length < 710000), (.notes | map(.[:30])), "
                               ".lanes[1].frames[-1][0] == .columns - 1"),
                  0,
                  "true\n[\"A drawing has only the first 3\",\"To keep the page small, it has\"]\n"
                  "true\n");
}

Test(report, stores_a_large_mesh_once_and_simplified) {
    expect_output(RUN("scene --set terrain=200") REPORT("")
                      TIMELINE("(tojson | length < 150000), (.notes | map(.[:29])), "
                               "(.meshes | length, (map(.indices | length / 3) | max | . > 2000 "
                               "and . <= 4096))"),
                  0, "true\n[\"Meshes are simplified to 4096\"]\n4\ntrue\n");
}

Test(report, thins_drawings_out_for_a_mesh_that_keeps_changing) {
    expect_output(RUN("calm --set terrain=20 --set waves=1") REPORT("")
                      TIMELINE("(tojson | length < 710000), (.notes[-1][:30])"),
                  0, "true\n\"To keep the page small, it has\"\n");
}

Test(report, keeps_the_end_of_a_long_run_and_the_lane_that_failed) {
    expect_output(RUN("crowd") REPORT("") TIMELINE(".notes[:2], .lanes[-1].name, .columns"), 0,
                  "[\"The run took 32 s, and these are its last 30\","
                  "\"12 of the run's 15 machines have a lane\"]\n\"p14\"\n600\n");
}
