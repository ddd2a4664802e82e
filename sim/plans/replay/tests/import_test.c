// retick import: logs as people save them, and what is wrong with those that can't be read.
#include "shell.h"

TestSuite(import, .init = open_shell, .fini = terminal_close);

#define IMPORT "retick import log.txt log.rtk --game ./counters.so"

Test(import, plays_the_log_of_the_manual) {
    expect_output("sed -n '/^```log/,/^```$/p' \"$SOURCE\"/docs/replay-and-shrink.md |"
                  "grep -v '`' >log.txt",
                  0, "");
    expect_mention(IMPORT, 0, "imported 120 ticks of 2 players");
    expect_mention("retick replay log.rtk --tick 120", 0,
                   "players[0].sum = 360\n    players[1].sum = 733\n");
    expect_output("retick replay log.rtk --set fault=global --json | jq -r .findings[].cause", 1,
                  "unsaved-state\n");
}

Test(import, gives_the_same_trace_however_the_log_was_saved) {
    static const char *const logs[] = {
        "\xef\xbb\xbfSeed = 9\r\n1 1 -\r\n2 258 65535\r\n\r\n",
        "seed:9\r1\t1\t-\r2\t0x102\t-1",
        "SEED,9,\nframe,p1,p2\n1,1,-\n2,258,0XFFFF,\n",
        "\"tick\";\"a\";\"b\"\n\"1\";\"1\";\"-\"\n\"2\";\"02:01\";\"FF:ff\"\nseed 9\n",
        "# a match\nseed 0x9\n  0000:  0b1  -  # first\n  0001:+258 , 65535\n",
        ("sep=;\r\nSeeded "
         "final;;\r\n\r\nseed;9,0;\r\ntick;a;b\r\n1,0;1,00;-\r\n2;258,0;-1,0\r\n;;\r\n"),
        ("\"Final, take #2\",,\n2031-01-02 "
         "10:30,,\n\"seed\",9\n1.0,\"1,0\",-,\"\"\n2.,258.0,65535,,\n"),
        ",,\n,seed,9\n,1,1,-\n,2,258,65535\n",
        "seed 9\n,tick,a,b\n0,1,1,-\n1,2,258,65535\n",
        "seed 9\ntick,a,b\n-,-,-\n1E+00,1.00e+00,-\n2E+00,2.58E+02,6.5535E+04\n",
        "2031 cup\nseed 9\n0,000\t1,000\t-\n1,000\t258,000\t65535,000\n",
    };
    given_file("log.txt", "seed 9\n1 1 -\n2 258 65535\n");
    expect_mention(IMPORT " && mv log.rtk clean.rtk", 0, "imported 2 ticks");
    expect_mention("iconv -t UTF-16 log.txt >wide && mv wide log.txt && " IMPORT
                   " && cmp log.rtk clean.rtk",
                   0, "imported");
    for (size_t i = 0; i < sizeof logs / sizeof *logs; i++) {
        given_file("log.txt", logs[i]);
        expect_mention(IMPORT " && cmp log.rtk clean.rtk", 0, "imported");
    }
}

Test(import, names_the_file_the_line_and_the_cause_and_writes_nothing) {
    static const char *const cases[][2] = {
        {"", "log.txt: it has no rows"},
        {"1 1 1\n2 1\n", "log.txt:2: 1 input, where line 1 has 2"},
        {"1,1,1\r\n2,,1\r\n", "log.txt:2: a cell is empty"},
        {"1 1\n\n1 2\n", "log.txt:3: tick 1 comes after tick 1"},
        {"7 1\n", "log.txt:1: the first column is the tick"},
        {"1 1\nup 1\n", "log.txt:2: a row starts with its tick, not \"up\""},
        {"1 1\n2 0a\n", "log.txt:2: \"0a\" is not a valid input"},
        {"1 0010\n", "log.txt:1: \"0010\" could be decimal, hex or binary"},
        {"1 65536\n", "log.txt:1: \"65536\" is too large"},
        {"1 -32769\n", "log.txt:1: \"-32769\" is too large"},
        {"1 01:02:03\n", "log.txt:1: \"01:02:03\" has the wrong number of bytes"},
        {"1 1\n99999999999 1\n", "log.txt:2: ticks must be below"},
        {"1,1.5\n", "log.txt:1: \"1.5\" is not a valid input"},
        {"1;1,5\n", "log.txt:1: \"1,5\" is not a valid input"},
        {"0.5,1\n1,1\n", "log.txt:1: a row starts with its tick, not \"0.5\""},
        {"1;1\n2.000;1\n", "log.txt:2: \"2.000\" is ambiguous"},
        {"a,tick,b\n0,1,0\n", "log.txt:1: the tick must be the first column"},
        {"1,1,1\n,2,1\n", "log.txt:2: a cell is empty"},
        {"tick,a\nNaN,1\n1,1\n", "log.txt:2: a row starts with its tick, not \"NaN\""},
        {"1,1.23E+03\n", "log.txt:1: \"1.23E+03\" is not a valid input"},
        {"seed x\n", "log.txt:1: the seed must be"},
        {"1 1 1 1 1 1\n", "a match of 5 players was asked for"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        given_file("log.txt", cases[i][0]);
        expect_mention(IMPORT, 2, cases[i][1]);
    }
    expect_output("compgen -G '*.rtk*'", 1, "");
    expect_mention("retick import counters.so --game ./counters.so", 2, "not a text file");
    expect_mention("retick import a.txt log.txt --game ./counters.so", 2, "must end in .rtk");
}

Test(import, serves_games_on_the_ecs_and_writes_to_the_output_folder) {
    given_file("match.csv", "0,2\n9,3\n");
    expect_output("retick import match.csv --game ./tally.so --json | jq -c '[.trace, .ticks]'", 0,
                  "[\"retick-out/traces/match.rtk\",10]\n");
    expect_mention("retick replay retick-out --tick 10", 0, "Tally.presses = 21\n");
}
