// Matches between processes of retick play, over loopback.
#include "cli/tests/terminal.h"

#include <criterion/criterion.h>

#define SCRIPT(text) "source \"$SOURCE/sim/jobs/play/tests/matches.sh\"\n" text
// A host that is starved of the processor must not give its clients up.
#define PATIENT " --silence 600\n"

TestSuite(play, .init = terminal_open, .fini = terminal_close, .timeout = 120);

Test(play, a_desync_between_processes_is_reported_and_their_traces_name_the_field) {
    expect_output(SCRIPT("serve retick play $zoo/ecs-rand.so --dedicated" PATIENT
                         "join_three $zoo/ecs-rand.so" PATIENT "stop_server\n"
                         "cat a.json b.json c.json | member kind | uniq -c | xargs\n"
                         "retick replay --json retick-out/traces >replay.json\n"
                         "echo replay $?\n"
                         "for what in field system cause verdict; do\n"
                         "  member $what <replay.json | uniq -c | xargs\n"
                         "done\n"),
                  0,
                  "client 1\nclient 1\nclient 1\nserver 130\n3 desync\nreplay 1\n"
                  "4 Car.speed\n4 boost\n4 random\n3 recurs 1 new\n");
}

Test(play, with_the_healthy_twin_all_hashes_agree) {
    expect_output(SCRIPT("serve retick play $zoo/ecs-rand-healthy.so --dedicated" PATIENT
                         "join_three $zoo/ecs-rand-healthy.so --ticks 60" PATIENT "stop_server\n"
                         "for name in a b c; do\n"
                         "  retick diff --json $(trace_of server) $(trace_of $name) >diff.json\n"
                         "  echo diff $? $(($(member compared_ticks <diff.json) >= 60))\n"
                         "done\n"
                         "retick replay --json retick-out/traces >replay.json\n"
                         "for what in verdict as_recorded whole; do\n"
                         "  member $what <replay.json | uniq -c | xargs\n"
                         "done\n"
                         "tick=$(member tick <a.json)\n"
                         "retick replay $(trace_of server) --tick $tick >state\n"
                         "grep -q 'Car.boosts = [1-9]' state && echo the bots played\n"),
                  0,
                  "client 0\nclient 0\nclient 0\nserver 130\ndiff 0 1\ndiff 0 1\ndiff 0 1\n"
                  "4 clean\n4 true\n4 true\nthe bots played\n");
}

// Only its own bot gets past this game's title screen.
Test(play, an_adapters_game_is_played_by_its_own_bot) {
    expect_output(SCRIPT("serve retick play $zoo/title-timer-healthy.so" PATIENT
                         "retick play $zoo/title-timer-healthy.so --join $address --ticks 90 "
                         "--json >a.json 2>err" PATIENT "stop_server\n"
                         "retick replay $(trace_of server) --tick $(member tick <a.json) >state\n"
                         "grep -o 'fighting = .*' state"),
                  0, "server 130\nfighting = 1\n");
}

Test(play, a_host_that_plays_records_both_sides) {
    expect_output("retick play arena --ticks 30 --json 2>/dev/null | grep -oP '\"player\": ?\\K1'\n"
                  "retick replay retick-out/traces --json | grep -c '\"as_recorded\": *true'",
                  0, "1\n1\n");
}

Test(play, a_client_ends_well_when_the_server_closes_the_match) {
    expect_output(SCRIPT("serve retick play pong" PATIENT
                         "retick play pong --join $address --spectate --silence 600 >out &\n"
                         "client=$!\n"
                         "await out playing $client\n"
                         "stop_server\n"
                         "wait $client"),
                  0, "server 130\n");
}

Test(play, a_refusal_says_why) {
    expect_mention(
        SCRIPT("serve retick play pong" PATIENT "retick play arena --join $address" PATIENT), 2,
        ": the server runs a game with another schema. Give the server and the client");
}

Test(play, a_server_that_never_answers_is_given_up) {
    expect_mention(SCRIPT("serve retick play pong\n"
                          "kill -STOP $server\n"
                          "await /proc/$server/status '^State:.*stopped' $server\n"
                          "retick play pong --join $address --silence 200ms\n"
                          "status=$?\n"
                          "kill -CONT $server\n"
                          "exit $status"),
                   2, ": the server did not answer");
}

Test(play, bad_usage_is_refused_and_leaves_no_trace) {
    expect_mention(SCRIPT("serve retick play pong --out first\n"
                          "retick play pong --host $address"),
                   2, "Address already in use");
    expect_mention("retick play pong --join 127.0.0.1", 2, "it must end in a port");
    expect_mention("retick play pong --join 1 --dedicated", 2, "--join can't be combined with");
    expect_mention("retick play pong --set sped=1 --json", 2, "sped");
    expect_mention("retick play", 2, "name one game");
    expect_output("find retick-out -type f", 0, "");
}

Test(play, the_manuals_host_loop_plays_a_match_and_records_it) {
    expect_output(SCRIPT("loop=$PROGRAM_FOLDER/sim/jobs/play/host_loop\n"
                         "serve $loop host 127.0.0.1:0 host.rtk\n"
                         "$loop join $address client.rtk 2>err\n"
                         "retick replay client.rtk --json | member as_recorded\n"
                         "sed -n '/^```c$/,/^```$/{/^```/!p}' \"$SOURCE/docs/shipping.md\" |\n"
                         "  diff - \"$SOURCE/core/udp/example/host_loop.c\""),
                  0, "this machine left the match\ntrue\n");
}
