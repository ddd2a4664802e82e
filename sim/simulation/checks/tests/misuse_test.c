// Members that field tables leave out, and writes through read-only or stale pointers.
#include "cli/tests/terminal.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>

static void open_terminal(void) {
    terminal_open();
    setenv("GAME", POINTERS_GAME, 1);
}

TestSuite(field_types, .init = open_terminal, .fini = terminal_close);
TestSuite(declared_types, .init = open_terminal, .fini = terminal_close);
TestSuite(pointer_access, .init = open_terminal, .fini = terminal_close);

#define BUILD(compiler, omit)                                                                      \
    compiler " -w -shared -fPIC -I $SOURCE/core/include -DOMIT=" omit                              \
             " $SOURCE/sim/simulation/checks/tests/tables.c -o game.so; "
#define CHECK_TABLES "retick check ./game.so --seed 1 --ticks 60"
#define EACH_OMISSION(compiler, pattern)                                                           \
    "for omit in COMPONENT SINGLETON INPUT COMMAND EVENT ITEM BIT_FIELD; do " BUILD(               \
        compiler, "$omit") CHECK_TABLES " 2>&1 | grep -o '" pattern "' | paste -s; done"

Test(field_types, debug_information_names_the_member_in_any_type_of_the_match) {
    expect_output(EACH_OMISSION("cc -g", "member [A-Za-z_.]*"), 2,
                  "member Bike.wear\nmember Race.wind\nmember Controls.paddle\nmember Buy.sizes\n"
                  "member Puncture.depth\nmember Stage.is_wet\nmember Bike.is_locked\n");
    expect_mention(BUILD("c++ -g -std=c++20 -x c++", "ITEM") CHECK_TABLES, 2, "Stage.is_wet");
}

Test(field_types, gcc_tells_the_type_and_the_byte_without_debug_information) {
    expect_output(EACH_OMISSION("gcc", "of [A-Z][a-z]*\\|byte [0-9]*"), 2,
                  "of Bike\tbyte 1\nof Race\tbyte 20\nof Controls\tbyte 3\nof Buy\tbyte 5\n"
                  "of Puncture\tbyte 2\nof Stage\tbyte 3\nof Bike\tbyte 1\n");
    expect_mention(BUILD("g++ -std=c++20 -x c++", "ITEM") CHECK_TABLES, 2, "table of Stage");
}

Test(field_types, clang_tells_the_type_without_debug_information) {
    if (system("command -v clang >/dev/null") != 0) { // NOLINT(cert-env33-c)
        cr_skip_test("clang isn't installed");
    }
    expect_output(EACH_OMISSION("clang -O2", "of [A-Z][a-z]*"), 2,
                  "of Bike\nof Race\nof Controls\nof Buy\nof Puncture\nof Stage\nof Bike\n");
    expect_mention(BUILD("clang -O2", "0") CHECK_TABLES, 0, "1 passed");
}

Test(field_types, garbage_in_padding_named_padding_and_local_members_pass) {
    expect_mention(BUILD("gcc", "0") CHECK_TABLES, 0, "1 passed");
    expect_mention(BUILD("cc -g", "NAMED_PADDING") CHECK_TABLES, 0, "1 passed");
    expect_mention(BUILD("cc -g", "LOCAL") CHECK_TABLES, 0, "1 passed");
}

Test(field_types, replay_refuses_a_build_that_leaves_a_member_out) {
    expect_mention(BUILD("cc -g", "0") CHECK_TABLES " --record >log;" BUILD(
                       "cc -g", "COMPONENT") "retick replay retick-out/traces/*",
                   2, "Bike.wear");
}

// Prints the type that each build is refused for, or that its task ran.
#define EACH_UNDECLARED(compiler, types)                                                           \
    "compile() { " compiler " -Wall -Wextra -Wpedantic -Werror -fPIC -I $SOURCE/core/include -c "  \
    "$SOURCE/sim/simulation/checks/tests/undeclared.c \"$@\"; }; compile -DPART=2 -o two.o; "      \
    "for omit in " types "; do compile -DPART=1 -DOMIT=$omit -o one.o && "                         \
    "cc -shared one.o two.o -o game.so && retick check ./game.so --seed 1 --ticks 10 2>&1 | "      \
    "grep -o 'rtk_add_type(game, RTK_TYPE([A-Za-z]*\\|waited\\|invariant' | sed 's/.*(//'; done"

Test(declared_types, a_type_that_rare_code_can_reach_is_refused_and_no_other) {
    expect_output(EACH_UNDECLARED("gcc -std=c17 -O0", "NOTHING BOMB BANG PREFAB SPARK CHIME"), 2,
                  "waited\nBomb\nBang\nPrefab\nSpark\nChime\n");
}

Test(declared_types, optimized_code_gives_the_same_verdicts) {
    if (system("command -v clang >/dev/null") != 0) { // NOLINT(cert-env33-c)
        cr_skip_test("clang isn't installed");
    }
    expect_output(EACH_UNDECLARED("clang -std=c17 -O2", "NOTHING BANG"), 2, "waited\nBang\n");
}

// Both the run and the replay of its trace must say it.
static void expect_finding(const char *options, const char *words) {
    char script[512];
    snprintf(script, sizeof script,
             "rm -rf retick-out; retick check $GAME --seed 1 --set fault=%s >log; echo $?;"
             "retick replay retick-out/traces/* >again; echo $?;"
             "grep -l '%s' log again || cat log again",
             options, words);
    expect_output(script, 0, "1\n1\nlog\nagain\n");
}

Test(pointer_access, a_game_that_writes_only_what_it_declared_passes) {
    expect_mention("retick check $GAME --seed 1 --ticks 200", 0, "1 passed");
}

Test(pointer_access, a_write_through_a_read_only_pointer_names_the_system_and_the_type) {
    expect_finding("get --set from=300", "inspect: it wrote to Tank through a read-only");
    expect_finding("read", "inspect: it wrote to Tank through a read-only");
    expect_finding("last-page", "inspect: it wrote to Tank through a read-only");
    expect_finding("singleton", "inspect: it wrote to Farm through a read-only");
    expect_finding("input", "inspect: it wrote to Controls through a read-only");
    expect_finding("event", "soak: it wrote to Rain through a read-only");
}

Test(pointer_access, a_write_in_a_mispredicted_tick_counts) {
    given_file("wrong.lua", "scenario('wrong', {}, function(sim)\n"
                            "  local ann = sim:join('ann')\n"
                            "  sim:wait_until_playing()\n"
                            "  ann:roll_back(2, { pour = true })\n"
                            "end)\n");
    expect_mention("retick run wrong.lua --game $GAME --set fault=mispredicted", 1,
                   "inspect: it wrote to Tank");
}

Test(pointer_access, local_code_that_writes_to_the_match_is_named) {
    expect_finding("view", "show: it wrote to Tank through a read-only");
    expect_finding("view-get", "show: it wrote to Tank through a read-only");
    expect_finding("view-query", "survey: it wrote to Tank through a read-only");
    expect_finding("shown", "greet: it wrote to Label through a read-only");
    expect_finding("local-event", "splash: it wrote to Rain through a read-only");
    expect_finding("view-kept", "Label was written through a stale pointer");
}

Test(pointer_access, an_early_write_through_a_stale_pointer_names_the_code_that_wrote) {
    expect_finding("same-tick", "inspect: it wrote to Tank through a stale");
    expect_finding("first-tick --set from=3", "fill: it wrote to Tank through a stale");
    expect_finding("random", "inspect: it wrote to the match.s random generator through a stale");
}

Test(pointer_access, a_late_write_through_a_stale_pointer_names_the_code_that_may_have_kept_it) {
    expect_finding("same-tick --set from=400", "Tank .*through a stale.*: fill");
    expect_finding("large --set from=100", "Soil .*through .*a stale.*: dig");
    expect_finding("first-tick --set from=400", "Tank .*through a stale.*: fill");
}

Test(pointer_access, a_write_to_an_item_of_a_dynamic_container_is_found) {
    expect_finding("item --set from=5", "keep_records: it wrote to an item of a dynamic container");
    given_file("wait.lua",
               "scenario('wait', {}, function(sim) sim:join('a'); sim:wait('2 s') end)");
    expect_mention("retick run wait.lua --game $GAME --set fault=item-kept --set from=60", 1,
                   "changed after it was hashed");
}

Test(pointer_access, a_desync_in_a_dynamic_container_is_named_by_its_item) {
    expect_mention("retick check $GAME --seed 1 --set fault=item-rand --set from=5", 1,
                   "Almanac.items[1734].litres");
}
