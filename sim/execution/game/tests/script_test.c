// Scenarios in Lua on an adapter's game.
#include "game/tests/rig.h"
#include "script/script.h"

TestSuite(scripts, .fini = rig_clear);

static void run(const char *game, const char *scenario) {
    options.game = game;
    script_run(SOURCES "/rovers.lua", scenario, &options, &result, &refusal);
}

Test(scripts, a_fixed_roster_starts_with_the_players_that_the_scenario_gives) {
    run(FIXTURES "/local.so", "two rovers");
    assert_passed();
}

Test(scripts, a_scenario_ignores_fields_and_is_not_blamed_for_garbage) {
    run(FIXTURES "/typed.so", "a lottery");
    assert_passed();
    assert_warned("never affected play: shots[].kind");
}

Test(scripts, a_misspelt_path_is_answered_with_the_nearest) {
    run(FIXTURES "/described.so", "a misspelt path");
    assert_has(refusal, "did you mean \"score\"?");
}
