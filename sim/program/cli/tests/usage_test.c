// Help, mistakes on the command line, and which scenarios it selects.
#include "terminal.h"

#include <criterion/criterion.h>

static void set_up(void) {
    terminal_open();
    given_file("scenarios/a.lua", "pass|joins|net|slow\npass|joins late|net\npass|Steers\n");
}

TestSuite(usage, .init = set_up, .fini = terminal_close);

Test(usage, help_and_version_succeed_but_no_command_does_not) {
    expect_mention("retick --help", 0, "run [PATH...]");
    expect_mention("retick run --help", 0, "-j, --jobs N");
    expect_mention("retick help list", 0, "--tag NAME");
    expect_output("retick --version | grep -Ec '^retick [0-9]+[.][0-9]+[.][0-9]+ '", 0, "1\n");
    expect_mention("retick", 2, "Usage:");
}

Test(usage, the_manual_has_every_option) {
    expect_output(
        "for command in $(retick -h | sed -n 's/^  \\([a-z]*\\) .*/\\1/p'); do "
        "retick $command -h; done | grep -Eo -e '--[a-z][a-z-]*' | while read -r option; do "
        "grep -q -e \"$option[ \\`]\" \"$SOURCE\"/docs/*.md || echo $option; done",
        0, "");
}

Test(usage, each_mistake_exits_2_says_why_and_writes_nothing) {
    static const char *const cases[][2] = {
        {"retick rnu", "did you mean \"run\"?"},
        {"retick --verison", "did you mean \"--version\"?"},
        {"retick run --sedes=4", "did you mean \"--seeds\"?"},
        {"retick run --filt x", "did you mean \"--filter\"?"},
        {"retick run -seed 4", "did you mean \"--seed\"?"},
        {"retick run --tag net --tag slwo", "did you mean \"slow\"?"},
        {"retick run --scenario join", "did you mean \"joins\"?"},
        {"retick run --filter jumps", "no scenario has \"jumps\""},
        {"retick run --filter steers --tag net", "no scenario matches all"},
        {"retick list --seeds 2", "--seeds doesn't apply to \"list\""},
        {"retick run --seed", "--seed needs a value"},
        {"retick run --json=1", "--json takes no value"},
        {"retick run --seed -1", "from 0 to 9223372036854775807, not \"-1\""},
        {"retick run --seed 99999999999999999999", "--seed takes"},
        {"retick run --seed 9223372036854775807 --seeds 2", "past the last seed"},
        {"retick run --seeds 0", "--seeds takes"},
        {"retick run -j 2x", "--jobs takes"},
        {"retick run --shard 0/2", "I from 1 to N"},
        {"retick run --shard 3/2", "I from 1 to N"},
        {"retick run --timeout soon", "--timeout takes"},
        {"retick run --set =1", "KEY=VALUE"},
        {"retick run --out ''", "--out takes a path"},
        {"retick run --out scenarios/a.lua", "a file is in the way"},
        {"retick run --junit scenarios/a.lua", "a .lua script"},
        {"retick run --junit retick-out/results.db", "a .db database"},
        {"retick run --out --json", "--out takes a path"},
        {"retick run --pcap a.pcap", "3 are selected. Choose one with --scenario"},
        {"retick run --game ./none.so", "./none.so: No such file"},
        {"retick run nowhere", "nowhere: No such file"},
        {"retick run ''", "No such file"},
        {"retick run <(echo)", "not a regular file"},
        {"mkdir empty; retick run empty", "found no scenario"},
        {"cd empty; retick run", "no folder \"scenarios\""},
        {"retick list >/dev/full", "can't write to standard output"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        expect_mention(cases[i][0], 2, cases[i][1]);
    }
    expect_output("ls", 0, "empty\nscenarios\n");
}

Test(usage, a_mistake_is_still_one_json_document) {
    expect_output("retick run --seeds x --json 2>/dev/null | jq '.errors[0].message | length > 0'",
                  2, "true\n");
}

Test(usage, every_bad_file_is_reported_and_nothing_runs) {
    given_file("scenarios/b.lua", "pass|fine\noops\n");
    given_file("scenarios/c.lua", "die-on-load|x\n");
    expect_output(
        "retick run", 2,
        "retick: scenarios/b.lua:2: syntax error\n"
        "scenarios/c.lua: the process that was reading it was killed by SIGKILL (Killed)\n");
}

Test(usage, folders_are_walked_in_order_once_and_without_helpers) {
    given_file("scenarios/Z.LUA", "pass|upper\n");
    given_file("scenarios/b/deep/c.lua", "pass|deep\n");
    given_file("scenarios/_helper.lua", "oops\n");
    given_file("scenarios/_lib/d.lua", "oops\n");
    given_file("scenarios/.#a.lua", "oops\n");
    given_file("scenarios/notes.txt", "oops\n");
    expect_output("ln -s .. scenarios/b/loop; retick list scenarios/ ./scenarios/a.lua", 0,
                  "scenarios/Z.LUA:1: upper\n"
                  "scenarios/a.lua:1: joins  [net, slow]\n"
                  "scenarios/a.lua:2: joins late  [net]\n"
                  "scenarios/a.lua:3: Steers\n"
                  "scenarios/b/deep/c.lua:1: deep\n");
}

Test(usage, options_of_one_kind_widen_and_of_different_kinds_narrow) {
    expect_output("names() { retick list --json \"$@\" | jq -c '[.scenarios[].name]'; };"
                  "names --filter LATE --filter steer; names --tag NET --filter late;"
                  "names --scenario joins",
                  0, "[\"joins late\",\"Steers\"]\n[\"joins late\"]\n[\"joins\"]\n");
}

Test(usage, the_json_list_gives_names_files_and_tags) {
    expect_output("retick list --json --tag slow | jq -c '.scenarios[] | [.name, .file, .tags]'", 0,
                  "[\"joins\",\"scenarios/a.lua\",[\"net\",\"slow\"]]\n");
}
