// A lockstep game is judged by its memory, to the standard that holds for saves.
#include "cli/tests/terminal.h"

#include <criterion/criterion.h>

TestSuite(lockstep, .init = terminal_open, .fini = terminal_close);

#define ON(game, quirk) " " FIXTURES "/" game ".so --set 'quirk=" quirk "' --ticks 24 -j 1"
#define CHECK(quirk) "retick check" ON("garrison", quirk) " --seed 1"
#define CHECK_HASHED(quirk) "retick check" ON("garrison-hashed", quirk) " --seed 1"
#define VERDICT " --json | jq -r '.findings[] | [.tick, .field, .system, .cause] | join(\" \")'"
#define TRACE " retick-out/traces/*.rtk"
#define HARMLESS "camera queues timings files addresses seeded-tables unset-bits"

Test(lockstep, what_belongs_to_one_machine_is_harmless) {
    expect_mention(CHECK(HARMLESS), 0, "never affected play: camera, selected, dismissed, sounds");
    expect_mention(CHECK("large camera addresses"), 0, "1 passed");
}

Test(lockstep, a_value_that_was_decided_differently_is_named_among_harmless_ones) {
    expect_output(CHECK("by-rand " HARMLESS) VERDICT, 1, "20 winner decide random\n");
    expect_output(CHECK("by-clock") VERDICT, 1, "20 winner decide clock\n");
    expect_output(CHECK("by-unset") VERDICT, 1, "20 winner decide uninitialized\n");
    expect_output(CHECK("by-camera") VERDICT, 1, "20 winner decide presentation\n");
}

Test(lockstep, a_tick_must_not_depend_on_catching_up) {
    expect_mention(CHECK("by-replay camera"), 1, "depends on rtk_host_is_replay");
}

Test(lockstep, another_order_or_another_target_is_a_desync) {
    expect_output(CHECK("in-order") VERDICT, 1, "20 ranking[0] decide address\n");
    expect_mention(CHECK("in-pointer"), 1, "guards[2]->partner\n      server  guards[");
}

Test(lockstep, a_field_that_looked_harmless_at_first_is_a_desync_once_ticks_compute_from_it) {
    expect_output(CHECK("by-start-time") VERDICT, 1, "0 mixed create clock\n");
    expect_mention(CHECK("in-frames") VERDICT, 1, "supplies frame presentation\n");
}

Test(lockstep, a_stub_or_partial_checksum_hides_nothing) {
    expect_mention(CHECK_HASHED("by-rand"), 1,
                   "in state that the game's `hash` leaves out\n    winner");
    expect_mention(CHECK_HASHED("stub in-frames") VERDICT, 1, "supplies frame presentation\n");
    expect_mention(CHECK_HASHED("in-frames"), 0, "never affected play: supplies");
}

Test(lockstep, state_in_globals_is_compared) {
    expect_mention(CHECK("dummy"), 0, "1 passed");
    expect_output(CHECK("dummy by-rand") VERDICT, 1, "20 hidden->winner decide random\n");
    expect_output(CHECK("outside by-rand") VERDICT, 1, "1 outside_total advance random\n");
}

Test(lockstep, a_game_whose_memory_never_changes_is_no_pass) {
    expect_mention(CHECK("idle"), 1, "so it wasn't tested");
    given_file("idle.lua", "scenario('idle', { settings = { quirk = 'idle' } }, function(sim)\n"
                           "  sim:join('red'):input { bytes = { 1 } }\n"
                           "  sim:wait('1 s')\n"
                           "end)\n");
    expect_mention(PROGRAM_FOLDER "/retick run idle.lua --game " FIXTURES "/garrison.so", 1,
                   "so nothing was compared");
}

Test(lockstep, a_change_far_into_a_large_state_is_seen_and_named) {
    expect_output(CHECK("in-large") VERDICT, 1, "20 grid[139999] decide random\n");
}

Test(lockstep, a_change_in_a_long_container_is_seen_by_its_written_page) {
    expect_output(CHECK("large in-new-entry") VERDICT, 1, "20 ledger[1020] decide random\n");
    expect_output(CHECK("large in-deque") VERDICT, 1, "20 patrols[150] decide random\n");
    expect_output(CHECK("large in-list") VERDICT, 1, "20 orders[0] decide random\n");
}

Test(lockstep, an_ignored_field_is_left_out) {
    expect_mention(CHECK("in-pointer") " --ignore 'guards[].partner'", 0, "1 passed");
    expect_mention(CHECK("") " --ignore winer", 0, "never had the ignored field \"winer\"");
    expect_mention(CHECK("") " --ignore 'guards[2]'", 2, "write [] in place of the index");
}

Test(lockstep, a_finding_replays_and_its_trace_has_both_sides) {
    expect_output(CHECK("by-address camera") " >log; retick replay" TRACE VERDICT, 1,
                  "20 winner decide address\n");
    expect_mention("retick diff" TRACE, 1, "winner");
    expect_mention("retick replay" TRACE " --set quirk=camera", 0, "1 passed");
}

Test(lockstep, lockstep_waits_a_scenario_cannot_roll_back) {
    given_file("back.lua", "scenario('back', {}, function(sim)\n"
                           "  local red = sim:join('red')\n"
                           "  sim:wait_until_playing()\n"
                           "  red:roll_back(2)\n"
                           "end)\n");
    expect_mention(PROGRAM_FOLDER "/retick run back.lua --game " FIXTURES "/garrison.so", 2,
                   "can't roll back, because a lockstep game has no `save` and `load`");
}

Test(lockstep, it_can_be_fuzzed) {
    expect_mention("retick fuzz" ON("garrison", "") " --runs 10", 0, "1 passed");
}
