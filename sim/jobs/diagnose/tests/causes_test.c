// Each planted fault gets its own cause, system and field, and no bystander is blamed.
#include "cli/tests/terminal.h"
#include "diagnose/diagnose.h"
#include "generate/random_run.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_SEEDS = 40
};

static outcome result;
static const finding *found;

static void finish(void) {
    outcome_clear(&result);
    terminal_close();
}

TestSuite(causes, .init = terminal_open, .fini = finish);

static void run_randomly(const char *game, const char *fault, uint64_t seed) {
    char *path = must_format("%s/%s.so", GAME_FOLDER, game), *error = NULL;
    sandbox_image *image = sandbox_image_load(path, &error);
    cr_assert(image, "%s", error);
    run_options options = {.seed = seed,
                           .settings = &(game_setting){"fault", fault},
                           .setting_count = 1,
                           .timeout_us = 200000,
                           .name = fault,
                           .out_dir = "."};
    outcome_clear(&result);
    cr_assert(
        random_run(&(random_run_desc){image, &options, .limits = {.ticks = 200}}, &result, &error),
        "%s", error);
    sandbox_image_free(image);
    free(path);
}

static void expect_text(const char *actual, const char *wanted) {
    cr_expect_str_eq(actual ? actual : "", wanted, "\"%s\" is not \"%s\" in:\n%s", actual, wanted,
                     found->detail);
}

static void says(const char *words) {
    cr_expect(strstr(found->detail, words), "no \"%s\" in:\n%s", words, found->detail);
}

static void omits(const char *words) {
    cr_expect_not(strstr(found->detail, words), "\"%s\" in:\n%s", words, found->detail);
}

// Diagnoses the first seed that fails.
static void expect_cause(const char *game, const char *fault, const char *cause, const char *system,
                         const char *field) {
    static const char *const bystanders[] = {"profile_ns", "sounds",  "sparks",
                                             "chatter",    "twinkle", "second fault"};
    outcome_clear(&result);
    for (uint64_t seed = 1; seed <= MOST_SEEDS && !result.findings.count; seed++) {
        run_randomly(game, fault, seed);
    }
    cr_assert_eq(result.findings.count, 1, "%s was never provoked", fault);
    diagnose_outcome(&result);
    found = result.findings.items;
    cr_assert(found->detail, "%s has no detail", fault);
    expect_text(found->cause, cause);
    expect_text(found->system, system);
    expect_text(found->field, field);
    for (size_t i = 0; i < sizeof bystanders / sizeof *bystanders; i++) {
        omits(bystanders[i]);
    }
}

// The diagnosis must give the place of the first line of a game's source that has this text.
static void points_at(const char *source, const char *text) {
    char *path = must_format("%s/sim/jobs/diagnose/tests/%s", SOURCE_FOLDER, source), line[256];
    FILE *file = must_have(fopen(path, "r"));
    int number = 1;
    while (fgets(line, sizeof line, file) && !strstr(line, text)) {
        number++;
    }
    snprintf(line, sizeof line, "(%s:%d)", source, number);
    says(line);
    fclose(file);
    free(path);
}

static void expect_score(const char *fault, const char *cause) {
    expect_cause("orbit", fault, cause, "Score", "score");
}

Test(causes, an_unsaved_variable_is_named_with_its_line_and_its_writer) {
    expect_score("static", "unsaved-state");
    says("Score changes the global streak");
    points_at("orbit.c", "static int streak");
    expect_score("thread-local", "unsaved-state");
    says("the thread-local combo");
    expect_cause("drift", "static", "unsaved-state", "Steer", "Body.heading");
    says("Steer changes the global last_heading");
}

Test(causes, the_member_that_isnt_saved_is_named) {
    expect_score("member", "unsaved-state");
    says("solver.contacts[1].warmth");
    expect_score("instance", "unsaved-state");
    says("instance->cooldown");
    expect_cause("orbit", "not-loaded", "unsaved-state", "load", "ships[0].x");
}

Test(causes, variables_that_only_mend_together_are_both_named) {
    expect_score("pair", "unsaved-state");
    says("global charge");
    says("global discharge");
}

Test(causes, state_on_the_heap_is_named_with_the_write_that_a_joiner_lacks) {
    expect_score("heap-state", "unsaved-state");
    says("Score changes instance->deep[0]");
    says("In a run without that load, it was last written at orbit.c:");
}

Test(causes, a_value_left_from_an_earlier_match_is_unsaved_state) {
    expect_score("past", "unsaved-state");
    says("games_played");
}

Test(causes, a_counter_that_frames_also_touch_has_both_writers) {
    given_file("orbit.lua", "scenario('s', { game = '" GAME_FOLDER "/orbit.so' }, function(sim)\n"
                            "  sim:join('ann', { link = 'delay 50ms' }):bot()\n"
                            "  sim:join('bob', { link = 'delay 50ms' }):bot()\n"
                            "  sim:wait('5 s')\n"
                            "end)\n");
    expect_mention("retick run orbit.lua --set fault=static-and-frames", 1,
                   "Score and frame change the global streak");
}

Test(causes, heap_and_stack_garbage_are_told_apart) {
    expect_score("heap-fill", "uninitialized");
    says("heap memory");
    expect_score("stack-fill", "uninitialized");
    says("on the stack");
}

Test(causes, an_unset_variable_that_holds_an_old_address_is_uninitialized) {
    expect_score("leftover", "uninitialized");
    says("an address that an earlier call left");
}

Test(causes, the_order_of_blocks_and_the_value_of_a_pointer_are_told_apart) {
    expect_score("order", "address");
    says("Two addresses are compared at orbit.c:");
    expect_score("pointer", "address");
    says("An address is turned into a number at orbit.c:");
}

Test(causes, only_the_clock_that_reaches_the_match_is_named) {
    expect_score("clock", "clock");
    points_at("orbit.c", "time(NULL) % 1000");
    omits("clock_gettime");
    expect_score("seeded-by-time", "clock");
    says("create calls time");
    expect_score("stopwatch", "clock");
}

Test(causes, rand_is_random_whether_or_not_the_game_seeds_it) {
    expect_score("rand", "random");
    points_at("orbit.c", "rand() % 1000");
    expect_score("seeded-rand", "random");
    says("Score calls rand");
    says("C library");
    expect_score("pid", "random");
    says("getpid");
}

Test(causes, a_spawn_with_another_value_is_put_down_to_the_system_that_asked_for_it) {
    expect_cause("drift", "spawn", "random", "Mint", "Coin.value");
}

Test(causes, the_way_in_which_frames_reach_the_simulation_is_named) {
    expect_score("frame-length", "presentation");
    says("passes the frame length");
    omits("local player");
    expect_score("viewer", "presentation");
    says("passes the local player");
    omits("frame length");
    expect_score("frame-clock", "presentation");
    says("passes the clock");
    expect_score("is-replay", "presentation");
    says("rtk_host_is_replay");
    expect_cause("orbit", "frame-write", "presentation", "frame", "score");
    expect_cause("drift", "view", "presentation", "Steer", "Body.heading");
    says("Follow changes the global camera_x");
}

Test(causes, a_changed_float_mode_is_named_with_the_code_that_changed_it) {
    expect_cause("orbit", "rounding", "float-environment", "Move", "ships[0].x");
    says("After frame on");
    says("rounding is upward");
    expect_cause("drift", "flush", "float-environment", "Move", "Body.dust");
    says("After Follow on");
    says("flush-to-zero is on");
}

Test(causes, a_field_that_the_hash_leaves_out_is_found_at_the_tick_where_it_parted) {
    expect_cause("market", "chrono", "clock", "Order", "pending");
    cr_expect_eq(found->tick, 20);
    says("Order, at tick 1,");
}

Test(causes, a_saved_field_that_only_carries_the_damage_is_not_called_unsaved) {
    expect_cause("market", "rare-rand", "random", "Order", "pending");
}

Test(causes, games_in_cxx_get_the_same_answers) {
    expect_cause("market", "singleton", "unsaved-state", "Order", "pending");
    says("dice.engine");
    expect_cause("market", "device", "random", "Order", "pending");
    points_at("market.cpp", "std::random_device{}");
    expect_cause("market", "pointer-set", "address", "Order", "pending");
    expect_cause("market", "container", "unsaved-state", "Order", "pending");
    says("instance->offers");
}

Test(causes, the_cycle_counter_is_a_clock) {
    expect_score("cycles", "clock");
    says("rdtsc");
    points_at("orbit.c", "__builtin_ia32_rdtsc");
}

Test(causes, what_no_experiment_controls_is_unknown) {
    expect_score("kernel-entropy", "unknown");
}

Test(causes, a_crash_has_a_cause_only_if_something_provokes_it) {
    expect_cause("orbit", "crash", "", "Score", "");
    says("at break_down");
    says("on any machine");
    expect_cause("orbit", "crash-on-rollback", "unsaved-state", "Score", "");
    says("last_tick");
    expect_cause("orbit", "crash-on-fill", "uninitialized", "Score", "");
    expect_cause("orbit", "crash-on-any-fill", "uninitialized", "Score", "");
    expect_cause("orbit", "crash-in-load", "", "load", "");
    cr_expect(found->has_tick);
    expect_cause("drift", "view-crash", "", "Follow", "");
}

Test(causes, a_broken_invariant_gets_the_cause_that_provokes_it) {
    expect_cause("orbit", "require-on-fill", "uninitialized", "Score", "");
}

Test(causes, a_hang_keeps_its_place_and_gets_its_cause) {
    expect_cause("orbit", "hang-on-rollback", "unsaved-state", "Score", "");
    cr_expect_eq(found->kind, FINDING_HANG);
    says("at break_down");
}

static void expect_warning(const char *game, const char *fault, const char *warning) {
    run_randomly(game, fault, 1);
    cr_assert_eq(result.findings.count, 0);
    const char *nan = "";
    for (size_t i = 0; i < result.warnings.count; i++) {
        nan = strstr(result.warnings.items[i], "NaN") ? result.warnings.items[i] : nan;
    }
    cr_expect(*warning ? strstr(nan, warning) != NULL : !*nan, "the warning is \"%s\"", nan);
}

Test(causes, a_nan_is_a_warning_with_its_field_tick_and_system) {
    expect_warning("orbit", "none", "");
    expect_warning("orbit", "nan", "at tick 40: ships[1].x, computed in Move");
    expect_warning("orbit", "assigned-nan", "at tick 40: ships[1].x, assigned or copied");
    expect_warning("drift", "nan", "at tick 40: Body.position.y of entity 0");
    expect_warning("drift", "nan", "computed in Move");
}

static void expect_environment(const char *fault) {
    setenv("HOME", getenv("SCRATCH"), 1);
    expect_cause("cellar", fault, "environment", "advance", "score");
}

Test(causes, only_the_listing_or_setting_that_matters_is_named) {
    expect_environment("listing");
    points_at("cellar.cpp", "has_fault(\"listing\")");
    expect_text(found->culprit_name, "saves");
    expect_environment("zone");
    says("calls localtime");
    omits("setlocale");
    expect_environment("home");
    says("start-up calls getenv(\"HOME\")");
    points_at("cellar.cpp", "// at start-up");
    expect_environment("environ");
    expect_text(found->culprit_name, "environ");
}

Test(causes, a_file_that_ticks_write_and_read_is_named_with_both_lines) {
    expect_environment("autosave");
    expect_text(found->culprit_name, "saves/slot");
    points_at("cellar.cpp", "open_slot(\"w\")");
    points_at("cellar.cpp", "open_slot(\"r\")");
    omits("saves/cache");
    run_randomly("cellar", "", 1);
    cr_assert_eq(result.findings.count, 0);
}
