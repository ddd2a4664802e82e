// The harness's limits of size and number, as the real program reports them.
#include "terminal.h"

#include <criterion/criterion.h>
#include <stdio.h>

static void set_up(void) {
    terminal_open();
    given_file("game.c", "#include <retick/retick.h>\n#include <stdio.h>\n"
                         "RTK_EMPTY_LOCAL_EVENT(Ping);\n"
                         "static void reach(rtk_tick *tick) {\n"
                         "  for (int i = 0; i < STATES; i++) {\n"
                         "    char name[9]; sprintf(name, \"%d\", i); rtk_reach(tick, name); } }\n"
                         "static void ping(rtk_frame *frame) {\n"
                         "  for (int i = 0; i < PINGS; i++)\n"
                         "    rtk_local_announce(frame, (rtk_value){RTK_TYPE(Ping)}); }\n"
                         "static void hear(rtk_frame *frame) {}\n"
                         "void retick_game(rtk_game *game) {\n"
                         "  RTK_ON(game, rtk_started, reach); RTK_VIEW(game, ping);\n"
                         "  RTK_LOCAL_ON(game, Ping, hear); }\n");
}

TestSuite(limits, .init = set_up, .fini = terminal_close);

#define BUILD(flags) "cc -shared -fPIC -I\"$SOURCE/core/include\" game.c -o game.so " flags ";"

static void expect_script(const char *game, const char *body, int status, const char *part) {
    char text[600];
    snprintf(text, sizeof text, "scenario('s', { game = '%s' }, function(sim) %s end)", game, body);
    given_file("s.lua", text);
    expect_mention("retick run s.lua", status, part);
}

Test(limits, of_options) {
    expect_mention("retick run --seeds 1000000001", 2, "to 1000000000");
    expect_mention("retick run -j 1025", 2, "to 1024");
    expect_mention("retick run --shard 1/1000001", 2, "--shard takes");
    expect_mention("retick check pong --ticks 1000001", 2, "to 1000000");
    expect_mention("retick check pong --players 65", 2, "to 64");
}

Test(limits, of_warnings_that_are_printed) {
    given_file("w.lua", "warn-anew|threaded\n");
    setenv("FAKE", FAKE_PROGRAM, 1);
    expect_output(
        "$FAKE run w.lua --seeds 101 | grep -c ^warn; sql 'SELECT count(*) FROM warnings'", 0,
        "100\n101\n");
}

Test(limits, of_a_scenarios_machines) {
    expect_script("pong", "sim:join(('a'):rep(64)) sim:join(('b'):rep(65))", 2, "1 to 64 bytes");
    expect_script("pong", "sim:join('a', { drift = 0.51 })", 2, "0.5");
    expect_script("pong", "sim:join('a', { frame_rate = 1001 })", 2, "1000");
    expect_script("pong", "local a = sim:join('a') for _ = 1, 191 do a:crash() a:restart() end", 2,
                  "at most 192 times");
}

Test(limits, the_65th_spectator_is_turned_away) {
    expect_script("pong",
                  "sim:join('a') for i = 1, 64 do sim:join('s' .. i, { spectator = true, link = "
                  "'lan', frame_rate = 30 }) end sim:wait_until_playing() "
                  "local last = sim:join('last', { spectator = true, link = 'lan' }) "
                  "sim:wait('200 ms') expect.equal(last:info().ending, 'full')",
                  0, "1 passed");
}

Test(limits, a_client_gives_a_silent_server_up_after_30_seconds) {
    expect_script("pong",
                  "local a = sim:join('a', { frame_rate = 10 }) sim:wait_until_playing() "
                  "sim:wait('1 s') sim.server:crash() sim:wait('29 s') "
                  "expect.equal(a:info().state == 'idle', false) sim:wait('12 s') "
                  "expect.equal(a:info().state, 'idle')",
                  0, "1 passed");
}

Test(limits, of_scenarios_in_a_file) {
    given_file("s.lua", "for i = 1, 100001 do scenario('s' .. i, {}, print) end");
    expect_mention("retick list s.lua", 2, "100000");
}

Test(limits, of_named_states) {
    expect_output(BUILD("-DSTATES=4097 -DPINGS=0"), 0, "");
    expect_script("./game.so", "sim:join('a') sim:wait_until_playing()", 1,
                  "reached \"4096\", but a game can name at most 4096 states");
}

Test(limits, a_journal_keeps_its_latest_entries) {
    expect_output(BUILD("-DSTATES=0 -DPINGS=9000"), 0, "");
    expect_script("./game.so",
                  "local a = sim:join('a', { link = 'lan', frame_rate = 30 }) sim:wait('400 ms') "
                  "a:journal()",
                  2, "keeps only its latest 65536 entries");
}

Test(limits, of_a_games_libraries_and_globals) {
    expect_mention(
        "echo 'int a;' | cc -shared -fPIC -x c - -o lib0.so; for i in {1..127}; do "
        "cp lib0.so lib$i.so; done; cc -shared -o many.so -Wl,--no-as-needed,-rpath,$PWD "
        "-L. -l{0..127}; retick check ./many.so",
        2, "uses more than 127 libraries");
    expect_mention("echo 'char a[1UL << 31];' | cc -shared -fPIC -mcmodel=medium -x c - -o big.so;"
                   "retick check ./big.so",
                   2, "the limit is 2048");
}

Test(limits, of_traces_and_logs) {
    expect_mention("truncate -s 1G a.rtk; retick replay a.rtk", 2, "past the limit of 1 GiB");
    expect_mention("printf '1 0\\n5000000 0\\n' >log; retick import log --game pong", 2,
                   "log:2: ticks must be below 5000000");
}
