// What hunts draw, and that their plans and the scripts made of them repeat the run.
#include "script/script.h"
#include "search/hunt.h"
#include "search/scenario.h"
#include "search/schedule.h"

#include <criterion/criterion.h>
#include <unistd.h>

static hunt_setting setting_for(uint64_t seed, const hunt_limits *limits) {
    hunt_setting drawn;
    cr_assert_null(
        setting_draw(seed, &(rtk_game_info){.max_players = 64, .tick_rate = 60}, limits, &drawn));
    return drawn;
}

Test(settings, have_each_fault_on_in_some_seeds_and_off_in_others) {
    uint32_t on[FAULT_COUNT] = {0};
    uint32_t player_counts = 0;
    for (uint64_t seed = 1; seed <= 200; seed++) {
        hunt_setting drawn = setting_for(seed, &(hunt_limits){0});
        player_counts |= 1U << drawn.players;
        for (size_t fault = 0; fault < FAULT_COUNT; fault++) {
            on[fault] += drawn.hardness[fault] > 0;
        }
    }
    cr_expect_eq(player_counts, 0x1fe);
    for (size_t fault = 0; fault < FAULT_COUNT; fault++) {
        cr_expect(on[fault] >= 30 && on[fault] <= 130, "fault %zu: %u", fault, on[fault]);
    }
}

static bool is_steady(const plan *steps) {
    bool steady = true;
    for (size_t i = 0; i < steps->actions.count; i++) {
        const action *step = &steps->actions.items[i];
        rtk_netsim_link plain = {.struct_size = sizeof plain, .delay_us = step->link.delay_us};
        steady &= step->kind == ACTION_LINK ? memcmp(&step->link, &plain, sizeof plain) == 0
                                            : step->kind < ACTION_LINK || step->kind > ACTION_STALL;
    }
    return steady;
}

Test(settings, have_steady_links_in_any_four_seeds_in_a_row) {
    for (uint64_t seed = 1, since = 0; seed <= 200; seed++) {
        hunt_setting setting = setting_for(seed, &(hunt_limits){0});
        schedule drawn = schedule_draw(seed, &setting);
        bool steady = is_steady(&drawn.earlier_match) && is_steady(&drawn.opening) &&
                      is_steady(&drawn.faults);
        since = steady ? 0 : since + 1;
        cr_assert_lt(since, 4, "seed %d", (int)seed);
        schedule_clear(&drawn);
    }
}

static uint64_t digest_of_plan(sandbox_image *image, const run_options *options,
                               const plan *steps) {
    outcome result = {0};
    char *error = NULL;
    cr_assert(cluster_run_plan(image, options, steps, &result, &error), "%s", error);
    uint64_t digest = result.digest;
    outcome_clear(&result);
    return digest;
}

static uint64_t digest_of_script(sandbox_image *image, const char *game, const run_options *options,
                                 const plan *steps) {
    char path[] = "/tmp/retick-search-XXXXXX";
    FILE *out = fdopen(mkstemp(path), "w");
    outcome result = {0};
    char *error = NULL;
    cluster *sim = cluster_create(image, options, &result, &error);
    scenario_write(
        out, &(scenario_desc){"whole", game, cluster_game(sim), options, steps, JOIN_WAIT_EXACTLY});
    fclose(out);
    cluster_destroy(sim);
    outcome_clear(&result);
    cr_assert(script_run(path, "whole", &(run_options){.seed = 1}, &result, &error), "%s", error);
    unlink(path);
    uint64_t digest = result.digest;
    outcome_clear(&result);
    return digest;
}

static void expect_repeats(const char *game, uint32_t places, uint64_t seeds) {
    char *error = NULL;
    sandbox_image *image = sandbox_image_load(game, &error);
    cr_assert(image, "%s", error);
    for (run_options options = {.seed = 1, .players = places}; options.seed <= seeds;
         options.seed++) {
        outcome result = {0};
        plan steps = {0};
        hunt_limits limits = {.players = places, .ticks = 200};
        cr_assert(hunt_run(image, &options, &limits, &result, &steps, &error), "%s", error);
        cr_expect_eq(digest_of_plan(image, &options, &steps), result.digest);
        cr_expect_eq(digest_of_script(image, game, &options, &steps), result.digest, "seed %d",
                     (int)options.seed);
        plan_clear(&steps);
        outcome_clear(&result);
    }
    sandbox_image_free(image);
}

Test(plans, and_their_scripts_repeat_a_hunt_on_the_ecs) {
    expect_repeats(GAME_FOLDER "/orders.so", 0, 12);
}

Test(plans, and_their_scripts_repeat_a_hunt_with_the_games_own_bot) {
    expect_repeats(GAME_FOLDER "/menu.so", 2, 2);
}
