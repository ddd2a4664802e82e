// What does and doesn't change a finding's id, its signatures and a run's share of the digest.
#include "model/failure_signature.h"

#include <criterion/criterion.h>

#define ID(...) finding_stable_id("steers", &(finding){__VA_ARGS__})

Test(identity, a_fields_id_ignores_where_and_when_it_differed) {
    uint64_t id = ID(.field = "ships[2].x1", .tick = 5, .machine = "a", .message = "a differs");
    cr_expect_eq(id, ID(.field = "ships[14].x1", .tick = 9, .machine = "b", .message = "other"));
    cr_expect_neq(id, ID(.field = "ships[2].x2"));
    cr_expect_neq(id, ID(.field = "ships[2].x1", .kind = FINDING_INVARIANT));
    cr_expect_neq(id, finding_stable_id("jumps", &(finding){.field = "ships[2].x1"}));
}

Test(identity, a_messages_id_ignores_values_paths_and_the_machine) {
    uint64_t id = ID(.machine = "slow", .message = "\"slow\" read 0x7f3a in Steer (/a/s.c:4)");
    cr_expect_eq(id, ID(.machine = "fast", .message = "\"fast\" read 0x10 in Steer (/b/s.c:9)"));
    cr_expect_neq(id, ID(.machine = "slow", .message = "\"slow\" read 0x7f3a in Jump (/a/s.c:4)"));
}

Test(identity, a_code_subject_and_location_decide_and_the_message_does_not) {
    uint64_t id = ID(.code = "a", .subject = "Vec2 at 0x10", .location = "f", .message = "one");
    cr_expect_eq(id, ID(.code = "a", .subject = "Vec2 at -7", .location = "f", .message = "two"));
    cr_expect_neq(id, ID(.code = "b", .subject = "Vec2 at 0x10", .location = "f"));
    cr_expect_neq(id, ID(.code = "a", .subject = "Vec3 at 0x10", .location = "f"));
    cr_expect_neq(id, ID(.code = "a", .subject = "Vec2 at 0x10", .location = "g"));
}

Test(identity, names_that_differ_in_a_digit_differ) {
    cr_expect_neq(ID(.code = "state-not-reached", .subject = "level1"),
                  ID(.code = "state-not-reached", .subject = "level2"));
    cr_expect_neq(ID(.code = "game-invariant", .location = "move2"),
                  ID(.code = "game-invariant", .location = "move3"));
}

// Retick 1.0 hashed these messages, as a finding with no code still does.
Test(identity, a_code_has_the_id_that_its_message_had) {
    static const char *const rows[][4] = {
        {"game-invariant", "3 sacks\nlost", "grind", "\"red\" in grind: 3 sacks\nlost"},
        {"game-invariant", "torn", NULL, "\"red\": torn"},
        {"state-not-reached", "boss fight", NULL, "the run never reached \"boss fight\""},
        {"audience-exceeded", "Hand\n", NULL,
         "\"red\" holds the Hand of the match, though it isn't in its audience"},
        {"event-repeated", "Hit\nentity\non_hit", NULL,
         "\"red\" heard Hit for entity 3 (spawned at tick 7) in on_hit again, or without the "
         "server having had it"},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        cr_expect_eq(
            ID(.machine = "red", .code = rows[i][0], .subject = rows[i][1], .location = rows[i][2]),
            ID(.machine = "red", .message = rows[i][3]), "%s", rows[i][3]);
    }
}

Test(identity, a_share_follows_what_happened_but_not_the_wording) {
    finding found = {.message = "in /a/s.c"};
    outcome failed = {.digest = 1, .findings = {&found, 1, 1}};
    uint64_t share = run_digest_share("steers", 7, &failed);
    cr_expect_neq(share, run_digest_share("steers", 8, &failed));
    cr_expect_neq(share, run_digest_share("jumps", 7, &failed));
    cr_expect_neq(share, run_digest_share("steers", 7, &(outcome){.digest = 1}));
    found.message = "in /b/s.c";
    cr_expect_eq(share, run_digest_share("steers", 7, &failed));
    failed.digest = 2;
    cr_expect_neq(share, run_digest_share("steers", 7, &failed));
}

Test(identity, a_desync_in_a_field_has_one_id_whichever_check_saw_it) {
    finding by_hashes = {.kind = FINDING_DESYNC, .check = "hashes", .field = "caught[0]"};
    finding by_reference = {.kind = FINDING_DESYNC, .check = "reference", .field = "caught[2]"};
    cr_expect_eq(finding_stable_id("a", &by_hashes), finding_stable_id("a", &by_reference));
}

static uint64_t crash_in(const char *machine, const char *detail) {
    return failure_signature(&(finding){FINDING_CRASH, .message = machine, .detail = detail},
                             SAME_LOCATION);
}

Test(signatures, crashes_differ_by_their_lines) {
    const char *first = "  at die (a.c:3)\n  at jump (a.c:20)\n";
    cr_assert_eq(crash_in("red", first), crash_in("reference", first));
    cr_assert_neq(crash_in("red", first), crash_in("red", "  at die (a.c:3)\n  at run (a.c:9)\n"));
    cr_assert_neq(crash_in("red", "  at ? (a.so+0x1f)\n"), crash_in("red", "  at ? (a.so+0x2a)\n"));
    cr_assert_eq(crash_in("red", "(12) () (x"), crash_in("red", NULL));
}

static uint64_t desync_in(const char *field, const char *cause, const char *detail) {
    return failure_signature(
        &(finding){FINDING_DESYNC, .field = field, .cause = cause, .message = "", .detail = detail},
        SAME_ROOT_CAUSE);
}

Test(signatures, desyncs_that_blame_one_line_have_one_root_cause) {
    const char *first = "entity 1 (spawned at tick 8)\nchanges the global n (a.c:4)";
    const char *second = "entity 1 (spawned at tick 8)\nchanges the global m (a.c:5)";
    cr_assert_eq(desync_in("x", "unsaved-state", first), desync_in("y", "unsaved-state", first));
    cr_assert_neq(desync_in("x", "unsaved-state", first), desync_in("x", "unsaved-state", second));
    cr_assert_neq(desync_in("x", "address", ""), desync_in("y", "address", ""));
}

#define SIGNATURE(level, ...) failure_signature(&(finding){__VA_ARGS__}, level)

Test(signatures, a_kind_includes_the_check_only_where_chance_does_not_pick_it) {
    cr_expect_eq(SIGNATURE(SAME_KIND, FINDING_DESYNC, .check = "hashes", .field = "x"),
                 SIGNATURE(SAME_KIND, FINDING_DESYNC, .check = "reference", .field = "y"));
    cr_expect_neq(SIGNATURE(SAME_KIND, FINDING_INVARIANT, .check = "game"),
                  SIGNATURE(SAME_KIND, FINDING_INVARIANT, .check = "ledger"));
}

Test(signatures, an_error_ignores_messages_values_quoted_text_and_machines) {
    uint64_t error =
        SIGNATURE(SAME_ERROR, .code = "a", .subject = "3 of \"x\" lost", .message = "m");
    cr_expect_eq(error, SIGNATURE(SAME_ERROR, .code = "a", .subject = "12 of \"y z\" lost"));
    cr_expect_neq(error, SIGNATURE(SAME_ERROR, .code = "a", .subject = "3 of \"x\" found"));
    cr_expect_neq(error, SIGNATURE(SAME_ERROR, .code = "b", .subject = "3 of \"x\" lost"));
    cr_expect_eq(SIGNATURE(SAME_ERROR, .code = "two-successors", .subject = "red\nblue"),
                 SIGNATURE(SAME_ERROR, .code = "two-successors", .subject = "red\ngreen"));
}

Test(signatures, an_error_includes_the_system_and_a_location_the_functions_too) {
    finding first = {FINDING_HANG, .code = "hang", .location = "Steer\nturn"};
    finding second = {FINDING_HANG, .code = "hang", .location = "Steer\nbrake"};
    cr_expect(same_failure(&first, &second, SAME_ERROR));
    cr_expect_not(same_failure(&first, &second, SAME_LOCATION));
    second.location = "Jump\nturn";
    cr_expect_not(same_failure(&first, &second, SAME_ERROR));
}

Test(signatures, a_finding_from_an_old_trace_matches_one_that_has_a_code) {
    finding old = {FINDING_INVARIANT, .machine = "red", .message = "\"red\": torn"};
    finding now = {FINDING_INVARIANT, .machine = "blue", .code = "game-invariant",
                   .subject = "torn"};
    cr_expect(same_failure(&old, &now, SAME_ERROR));
    now.subject = "worn";
    cr_expect_not(same_failure(&old, &now, SAME_ERROR));
}
