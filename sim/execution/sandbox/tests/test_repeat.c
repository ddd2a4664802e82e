// A run repeats in a new process, whatever addresses the system gives that process.
#include "support.h"

#include <stdio.h>
#include <sys/personality.h>

SUITE(repeat);

static void probe(const char *game, const char *arguments, char text[static 4096]) {
    char command[1024];
    snprintf(command, sizeof command, "'%s/sandbox-probe' '%s' %s", FIXTURES, game, arguments);
    FILE *output = popen(command, "r");
    text[fread(text, 1, 4095, output)] = '\0';
    cr_assert_eq(pclose(output), 0);
}

Test(repeat, addresses_time_randomness_and_stack_garbage_are_the_same_in_each_process) {
#define ENTRIES                                                                                    \
    " allocate stack_address look_up_glob map_pages hash_unset_locals hash_leftovers roll"         \
    " stack_canary monotonic_ns entropy process_id"
    char first[4096], again[4096];
    probe(FIXTURE("game"), "5" ENTRIES, first);
    assert_contains(first, "2 process_id");
    for (int i = 0; i < 3; i++) {
        probe(FIXTURE("game"), "5" ENTRIES, again);
        cr_assert_str_eq(first, again);
    }
    probe(FIXTURE("game"), "6" ENTRIES, again);
    cr_assert_str_neq(first, again);
}

Test(repeat, so_are_those_of_the_cxx_library) {
    char first[4096], again[4096];
    probe(FIXTURE("modern"), "5 make_string catch_own make_wide device_roll steady_ns", first);
    probe(FIXTURE("modern"), "5 make_string catch_own make_wide device_roll steady_ns", again);
    assert_contains(first, "2 steady_ns");
    cr_assert_str_eq(first, again);
}

Test(repeat, pinning_fixes_the_c_librarys_addresses_too) {
    int persona = personality(0xffffffff);
    if (personality(persona | ADDR_NO_RANDOMIZE) < 0) {
        cr_skip_test("this system refuses to switch address randomization off");
    }
    personality(persona);
    setenv("PROBE_PINNED", "1", 1);
    char first[4096], again[4096];
    probe(FIXTURE("game"), "5 library_address", first);
    probe(FIXTURE("game"), "5 library_address", again);
    assert_contains(first, "2 library_address");
    cr_assert_str_eq(first, again);
}

Test(repeat, what_a_game_prints_never_reaches_the_real_output) {
    char text[4096];
    probe(FIXTURE("game"), "5 chatter 2>&1", text);
    cr_assert_str_eq(text, "0 chatter 7 ok\n1 chatter 7 ok\n2 chatter 7 ok\n");
    probe(FIXTURE("modern"), "5 stream 2>&1", text);
    cr_assert_str_eq(text, "0 stream 0 ok\n1 stream 0 ok\n2 stream 0 ok\n");
}
