// The faults and links that seeds generate.
#include "generate/schedule.h"

#include <criterion/criterion.h>
#include <string.h>

static run_profile profile_for(uint64_t seed, const run_limits *limits) {
    run_profile sampled;
    rtk_game_info game = {
        .max_players = 64, .tick_rate = 60, .has_server_phase = true, .host_migration = true};
    cr_assert_null(run_profile_sample(seed, &game, limits, &sampled));
    return sampled;
}

Test(profiles, have_each_fault_on_in_some_seeds_and_off_in_others) {
    uint32_t on[FAULT_COUNT] = {0};
    uint32_t player_counts = 0;
    for (uint64_t seed = 1; seed <= 200; seed++) {
        run_profile sampled = profile_for(seed, &(run_limits){0});
        player_counts |= 1U << sampled.players;
        for (size_t fault = 0; fault < FAULT_COUNT; fault++) {
            on[fault] += sampled.severity[fault] > 0;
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

Test(profiles, have_steady_links_in_any_four_seeds_in_a_row) {
    for (uint64_t seed = 1, since = 0; seed <= 200; seed++) {
        run_profile profile = profile_for(seed, &(run_limits){0});
        schedule sampled = schedule_sample(seed, &profile);
        bool steady = is_steady(&sampled.earlier_match) && is_steady(&sampled.opening) &&
                      is_steady(&sampled.faults);
        since = steady ? 0 : since + 1;
        cr_assert_lt(since, 4, "seed %d", (int)seed);
        schedule_clear(&sampled);
    }
}
