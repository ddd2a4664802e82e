// A known finding excuses only itself, and keeps its id while it is the same fault.
#include "project.h"

static void set_up(void) {
    open_project();
    expect_output("cp \"$GAMES/mill.so\" .", 0, "");
}

TestSuite(ids, .init = set_up, .fini = terminal_close);

#define CHECK "$REAL check ./mill.so --ticks 30 --faults none "
#define ID_OF(fault) CHECK "--seed 1 --set fault=" fault " --json | jq -r '.findings[].id';"
#define KNOW(fault) CHECK "--seed 1 --known known --add-known --set fault=" fault " >log;"
#define STATUS_OF(fault) CHECK "--seed 2 --known known --set fault=" fault " >log; echo $?;"

// Users' files hold these. The first two are those of Retick 1.0.
Test(ids, never_change) {
    expect_output(ID_OF("random") ID_OF("dust") ID_OF("weigh"), 1,
                  "92f338ac6801681e\ne1c3cda52e857277\n36e9a42ab68bc347\n");
}

Test(ids, a_known_crash_excuses_none_in_another_function_or_from_another_caller) {
    expect_output(KNOW("weigh") STATUS_OF("weigh") STATUS_OF("sift") STATUS_OF("pack"), 0,
                  "0\n1\n1\n");
}

Test(ids, a_known_crash_stays_known_when_its_lines_move) {
    expect_output(KNOW("weigh") "cp \"$GAMES/mill-moved.so\" mill.so;" STATUS_OF("weigh"), 0,
                  "0\n");
}

Test(ids, a_known_assertion_excuses_no_other_in_its_function) {
    expect_output(KNOW("wet") STATUS_OF("wet") STATUS_OF("damp"), 0, "0\n1\n");
}

// Both loops spend nearly all their time in one helper.
Test(ids, a_known_hang_excuses_no_other_loop) {
    expect_output(KNOW("wind --timeout 0.1") STATUS_OF("wind --timeout 0.1")
                      STATUS_OF("water --timeout 0.1") "grep -m1 -o 'at [a-z_]* (' log",
                  0, "0\n1\nat wait_for_water (\n");
}

Test(ids, an_expectation_is_known_by_its_statement_wherever_that_moves) {
    expect_output(
        "id() { printf \"$1scenario('s', { game = './mill.so' }, function()\\n$2\\nend)\" >s.lua;"
        "$REAL run s.lua --json | jq -r '.findings[].id'; }; no='expect.equal(n, 1)';"
        "{ id '' \"local n = 2\\n$no\"; id '\\xef\\xbb\\xbf-- a\\r\\n' 'local n = 3\\r\\n\\r\\n  "
        "expect.equal(n,1) -- b'; } | uniq;"
        "{ id '' \"local n = 2\\n$no\"; id '' \"local n = 1\\n$no\\nn = 2\\n$no\"; id '' 'local n "
        "= 2\\nexpect.equal(n, 7)';"
        "for n in 'a = 2' 'a = 1, b = 2'; do id '' \"local n = { $n }\\nexpect.equal(n, { a = 1 "
        "})\"; done;"
        "} | sort -u | wc -l",
        1, "ba42fa719e172151\n5\n");
}

Test(ids, a_known_invariant_excuses_no_other) {
    expect_output(KNOW("dust") STATUS_OF("dust") STATUS_OF("chaff"), 0, "0\n1\n");
}

Test(ids, a_known_desync_excuses_no_other_cause_in_its_field) {
    expect_output(KNOW("random") STATUS_OF("random")
                      STATUS_OF("unsaved") "$REAL merge retick-out --out all --known known --json "
                                           "| jq -c '[.known, .failed]'",
                  1, "0\n1\n[2,1]\n");
    expect_output(
        KNOW("unsaved") STATUS_OF(
            "unsaved") "grep -o 'desync.*' known;"
                       "sed -i '$d; s/, random/, maybe random/' known;" STATUS_OF("unsaved"),
        0, "0\ndesync in Mill.flour, random\ndesync in Mill.flour, unsaved-state\n0\n");
}

Test(ids, a_replay_has_the_id_of_its_run) {
    expect_output(
        "for fault in random dust weigh; do " CHECK "--seed 1 --set fault=$fault --json >run;"
        "jq -r '.findings[].id' run; $REAL replay $(jq -r '.findings[].trace' run) --json |"
        "jq -r '.findings[].id'; done | uniq -c | awk '{print $1}' | xargs",
        1, "2 2 2\n");
}
