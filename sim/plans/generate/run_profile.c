// Samples a profile from a seed. Each fault is off in about half of the seeds (swarm testing),
// because a fault that is always on can keep runs from reaching the bugs that another would expose.
#include "generate/run_profile.h"

#include "base/memory.h"
#include "base/suggest.h"
#include "generate/faults.h"
#include "model/plan.h"

#include <inttypes.h>
#include <retick/adapter.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MOST_SAMPLED_PLAYERS = 8,
    ALL_FAULTS = (1 << FAULT_COUNT) - 1,
    UNSTEADY_FAULTS = 1 << FAULT_JITTER | 1 << FAULT_LOSS | 1 << FAULT_DUPLICATE |
                      1 << FAULT_CORRUPT | 1 << FAULT_PARTITION | 1 << FAULT_STALL |
                      1 << FAULT_RECONNECT | 1 << FAULT_HOST_LOSS | 1 << FAULT_SPLIT,
    STEADY_EVERY_SEEDS = 4,
};

static const char *const fault_names[] = {
#define X(id, name) name,
    INJECTED_FAULTS(X) "all", "none"
#undef X
};

char *run_limits_read_faults(const char *text, fault_set *disabled_faults) {
    char *copy = must_copy(text);
    char *rest = copy;
    char *problem = NULL;
    uint32_t named = 0; // a bit for each name
    for (const char *word; !problem && (word = strsep(&rest, ", \t\r\n"));) {
        size_t i = 0;
        while (i < RTK_COUNT_(fault_names) && strcasecmp(fault_names[i], word) != 0) {
            i++;
        }
        if (i < RTK_COUNT_(fault_names)) {
            named |= 1U << i;
        } else if (*word) {
            problem = suggest_name("fault", word, fault_names, RTK_COUNT_(fault_names));
        }
    }
    free(copy);
    *disabled_faults = named >> FAULT_COUNT & 1 ? 0 : ~named & ALL_FAULTS;
    return problem || named
               ? problem
               : must_copy("no fault is named in --faults; use \"none\" to switch them all off");
}

uint32_t game_least_players(const rtk_game_info *game) {
    uint32_t least = game->adapter ? game->adapter->min_players : game->min_players;
    return least ? least : 1;
}

static uint32_t most_players(const rtk_game_info *game) {
    return game->adapter ? game->adapter->max_players : game->max_players;
}

static bool may_lose_players(const rtk_game_info *game) {
    return !game->fixed_roster && game_least_players(game) == 1;
}

char *run_limits_check(const run_limits *limits, const rtk_game_info *game) {
    uint32_t least = game_least_players(game), most = most_players(game);
    if (limits->players && (limits->players < least || limits->players > most)) {
        return must_format("--players is %" PRIu64 ", but the game takes %u to %u players",
                           limits->players, least, most);
    }
    return NULL;
}

fault_set run_limits_allowed_faults(const run_limits *limits, const rtk_game_info *game) {
    fault_set unsupported =
        (may_lose_players(game) ? 0 : 1U << FAULT_RECONNECT) |
        (game->fixed_roster ? 1U << FAULT_NEWCOMER : 0) |
        (game->host_migration ? 0 : 1U << FAULT_HOST_LOSS) |
        (game->host_migration && may_lose_players(game) ? 0 : 1U << FAULT_SPLIT) |
        (game->has_server_phase ? 0 : 1U << FAULT_CONTROL);
    return ALL_FAULTS & ~unsupported & ~limits->disabled_faults;
}

static void sample_roster(uint64_t seed, const rtk_game_info *game, const run_limits *limits,
                          run_profile *profile) {
    rtk_random random = random_stream(seed, "roster");
    uint32_t least = game_least_players(game), most = most_players(game);
    // Two players are the cheapest match that has all kinds of misprediction.
    uint32_t wanted = one_in(&random, 2) ? 2 : random_between(&random, 1, MOST_SAMPLED_PLAYERS);
    wanted = wanted < least ? least : wanted > most ? most : wanted;
    profile->players = limits->players ? (uint32_t)limits->players : wanted;
    profile->least_players = least;
    profile->slots = game->adapter ? profile->players : game->max_players;
    profile->has_approver = game->approver != NULL;
    snprintf(profile->valid_payload, sizeof profile->valid_payload, "%s",
             game->approver ? valid_payload_of(game) : "");
    profile->fixed_roster = game->fixed_roster;
    profile->may_lose_players = may_lose_players(game);
    profile->counts_from_zero = game->adapter != NULL;
    profile->server_plays = one_in(&random, 4) && !game->adapter && profile->players > 1;
}

static void sample_severities(uint64_t seed, fault_set allowed, run_profile *profile) {
    rtk_random random = random_stream(seed, "faults");
    // Some seeds have steady links and counters that start at zero, so that the first finding of a
    // sweep is easy to read. They are chosen by number, so that even a short sweep has one.
    if (seed % STEADY_EVERY_SEEDS == 1) {
        allowed &= ~(fault_set)(UNSTEADY_FAULTS | 1 << FAULT_SAVE | 1 << FAULT_INPUT_DELAY |
                                1 << FAULT_PAUSE | 1 << FAULT_WRAP);
    }
    for (injected_fault fault = 0; fault < FAULT_COUNT; fault++) {
        uint32_t severity = random_between(&random, 1, FAULT_MAX_SEVERITY);
        bool on = one_in(&random, fault == FAULT_REMATCH || fault == FAULT_SAVE ? 4 : 2) &&
                  has_fault(allowed, fault);
        profile->severity[fault] = (uint8_t)(on ? severity : 0);
    }
}

char *run_profile_sample(uint64_t seed, const rtk_game_info *game, const run_limits *limits,
                         run_profile *profile) {
    static const uint32_t holds_ms[] = {50, 150, 150, 400, 1000};
    static const uint32_t commands_ms[] = {100, 500, 2000};
    static const uint32_t roll_backs_ms[] = {100, 400, 400, 3000};
    static const uint32_t sync_tests_ticks[] = {1, 1, 1, 2, 2, 4, PLAN_MAX_SYNC_TEST_TICKS};
    rtk_random random = random_stream(seed, "rates");
    *profile = (run_profile){.tick_rate = game->tick_rate, .lockstep = game->lockstep};
    profile->ticks = one_in(&random, 8) ? 3 * RANDOM_RUN_DEFAULT_TICKS : RANDOM_RUN_DEFAULT_TICKS;
    profile->ticks = limits->ticks ? (uint32_t)limits->ticks : profile->ticks;
    profile->hold_ms = PICK(&random, holds_ms);
    profile->command_ms = PICK(&random, commands_ms);
    profile->roll_back_ms = PICK(&random, roll_backs_ms);
    profile->sync_test_ticks = PICK(&random, sync_tests_ticks);
    sample_severities(seed, run_limits_allowed_faults(limits, game), profile);
    sample_roster(seed, game, limits, profile);
    return run_limits_check(limits, game);
}

void run_profile_intensify(const run_limits *limits, run_profile *profile) {
    profile->ticks = limits->ticks ? profile->ticks : 3 * RANDOM_RUN_DEFAULT_TICKS;
    profile->hold_ms = 50;
    profile->command_ms = 100;
    profile->uses_all_commands = true;
    uint8_t *severity = profile->severity;
    severity[FAULT_JOIN] = severity[FAULT_LEAVE] = severity[FAULT_CRASH] = 0;
    severity[FAULT_KICK] = severity[FAULT_NEWCOMER] = severity[FAULT_SAVE] = 0;
    // On a slow or broken link, every input may arrive too late to be used.
    for (injected_fault fault = 0; fault < FAULT_COUNT; fault++) {
        severity[fault] =
            has_fault(UNSTEADY_FAULTS | 1 << FAULT_DELAY, fault) ? 0 : severity[fault];
    }
}
