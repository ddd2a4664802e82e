// Plays arena with its local code and without, which one scenario can't do, as it is a single run.
#include <criterion/criterion.h>

#include <stdlib.h>

// Each tick's record carries its hash, so equal packets mean equal hashes too.
Test(local_fields_outside_match, arena_sends_the_same_packets_without_its_local_code) {
    setenv("SOURCE", SOURCE_FOLDER, true);
    setenv("RETICK", RETICK_PROGRAM, true);
    cr_expect_eq(
        system("set -e; folder=$(mktemp -d); trap 'rm -r \"$folder\"' EXIT; cd \"$folder\";"
               "for local in on off; do"
               "  \"$RETICK\" run \"$SOURCE/scenarios/matches/arena.lua\" --json"
               "    --filter 'fight on terrible' --set local=$local --pcap $local.pcap"
               "    | grep -o '\"digest\": *\"[0-9a-f]*' >$local.digest;"
               "done;"
               "test -s on.pcap; cmp on.pcap off.pcap;"
               // The digest covers the journals, so this shows that the option took effect.
               "! cmp -s on.digest off.digest"),
        0);
}
