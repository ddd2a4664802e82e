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

Test(play, a_saved_match_is_private_and_its_continuation_replays_without_the_file) {
    expect_output("retick play pong --ticks 5 --save match --out first >/dev/null\n"
                  "stat -c %a match\n"
                  "retick play pong --ticks 5 --load match | grep -c '^continuing from tick'\n"
                  "truncate -s 50 match\n"
                  "retick play pong --load match --out first 2>&1 | grep -o 'is cut off'\n"
                  "retick replay retick-out/traces --json | grep -c '\"as_recorded\": *true'",
                  0, "600\n1\nis cut off\n1\n");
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

Test(play, udp_encrypted_a_capture_holds_no_part_of_a_secret_that_a_client_was_sent) {
    expect_output(
        SCRIPT(
            "here=$PROGRAM_FOLDER/sim/jobs/play\n"
            "serve retick play $here/libvault.so --dedicated" PATIENT
            "$here/relay ${address#*:} capture 2>relay.out &\n"
            "await relay.out relaying $!\n"
            "retick play $here/libvault.so --join $(grep -oP '\\d+' relay.out) --ticks 10 --json "
            ">client.json 2>err" PATIENT
            "retick replay $(trace_of client) --tick $(member tick <client.json) >state\n"
            "secret=$(grep -oP 'words = \"\\K[^\"]+' state)\n"
            "echo $secret $(($(wc -c <capture) > 2000))\n"
            "for ((at = 0; at + 6 <= ${#secret}; at++)); do echo ${secret:at:6}; done >parts\n"
            "LC_ALL=C grep -caFf parts capture"),
        1, "seven-left-twelve-right 1\n0\n");
}

Test(play, udp_password_comes_from_a_file_or_the_command_line_and_each_refusal_says_why) {
    expect_output(
        SCRIPT("printf 'open sesame\\r\\n' >password\n"
               "serve retick play pong --password-file password" PATIENT
               "join() { retick play pong --join $address --ticks 1 --silence 600 \"$@\" 2>&1 |\n"
               "  grep -oP \"can't join \\S+ \\K.*|^ok\"; }\n"
               "join --password 'open sesame' --server-key $(grep -oP 'key: \\K.*' server.out)\n"
               "join --password-file <(echo barley)\n"
               "join --password-file password --server-key $(printf %064d 9)\n"
               "await server.out 'no connection with .*: the two sides have different' $server"),
        0,
        "ok\nthis machine and the server differ in their password\n"
        "the server does not have the expected key\n");
}

Test(play, udp_ticket_the_manuals_commands_and_program_admit_a_player) {
    expect_output(
        SCRIPT(
            "page=$SOURCE/docs/keys-and-tickets.md\n"
            "block() { sed -n \"/^\\`\\`\\`$1\\$/,/^\\`\\`\\`\\$/{/^\\`\\`\\`/!p}\" \"$page\"; }\n"
            "block c | diff - \"$SOURCE/core/udp/example/tickets.c\"\n"
            "$PROGRAM_FOLDER/sim/jobs/play/tickets\n"
            "eval \"$(block sh | sed -e 's/--ticks 600/--ticks 1 --silence 600/' "
            "-e 's/\\(.*\\) --host 7777\\(.*\\) &$/serve \\1\\2 --silence 600/' "
            "-e 's/--join 7777/--join $address/')\" >out\n"
            "echo $? $(stat -c %a server.key)\n"
            "retick ticket backend.key --server-key $server_key --valid 0 >old\n"
            "retick play arena --join $address --ticket old 2>&1 | grep -o 'join.*expired' | "
            "cut -d' ' -f3-\n"
            "retick key server.key | grep -c $server_key"),
        0, "account 42 has connected\n0 600\nthe ticket has expired\n1\n");
}

Test(play, a_secret_that_cannot_protect_the_match_is_refused) {
    given_file("empty", "\n");
    given_file("words", "not a key\n");
    expect_mention("retick play pong --password-file empty", 2, "first line of empty is empty");
    expect_mention("retick play pong --password ''", 2, "can't be empty");
    expect_mention("retick play pong --key missing", 2, "can't read missing");
    expect_mention("retick play pong --ticket words", 2, "need --join");
    expect_mention("retick play pong --join 1 --key words", 2, "are for a host");
    expect_mention("retick play pong --join 1 --ticket words", 2, "is not a ticket");
    expect_mention("retick play pong --join 1 --server-key 12", 2, "64 hexadecimal digits");
    expect_mention("retick key words; cat words", 0, "makes one\nnot a key\n");
    expect_mention("retick ticket words", 2, "--server-key KEY");
}
