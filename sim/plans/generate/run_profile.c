// Draws a setting from a seed. Each fault is off altogether in about half of the seeds, since one
// that is always on can keep a run from ever getting to what another would show.
#include "generate/run_profile.h"

#include "base/digest.h"
#include "base/memory.h"
#include "base/suggest.h"
#include "model/plan.h"

#include <inttypes.h>
#include <retick/adapter.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MOST_DRAWN_PLAYERS = 8,
    ALL_FAULTS = (1 << FAULT_COUNT) - 1,
    UNSTEADY_FAULTS = 1 << FAULT_JITTER | 1 << FAULT_LOSS | 1 << FAULT_DUPLICATE |
                      1 << FAULT_CORRUPT | 1 << FAULT_PARTITION | 1 << FAULT_STALL |
                      1 << FAULT_RECONNECT | 1 << FAULT_HOST_LOSS,
    STEADY_EVERY_SEEDS = 4,
};

static const char *const words[] = {
#define X(id, name) name,
    INJECTED_FAULTS(X) "all", "none"
#undef X
};

char *run_limits_read_faults(const char *text, uint32_t *disabled_faults) {
    char *copy = must_copy(text);
    char *rest = copy;
    char *problem = NULL;
    uint32_t named = 0; // a bit for each of the words
    for (const char *word; !problem && (word = strsep(&rest, ", \t\r\n"));) {
        size_t i = 0;
        while (i < RTK_COUNT_(words) && strcasecmp(words[i], word) != 0) {
            i++;
        }
        if (i < RTK_COUNT_(words)) {
            named |= 1U << i;
        } else if (*word) {
            problem = suggest_name("fault", word, words, RTK_COUNT_(words));
        }
    }
    free(copy);
    *disabled_faults = named >> FAULT_COUNT & 1 ? 0 : ~named & ALL_FAULTS;
    return problem || named ? problem : must_copy("no fault is named; \"none\" switches all off");
}

rtk_random random_stream(uint64_t seed, const char *purpose) {
    return rtk_random_seeded(digest_text(digest_text(seed, "hunt"), purpose));
}

static char *draw_roster(uint64_t seed, const rtk_game_info *game, const run_limits *limits,
                         run_profile *drawn) {
    rtk_random random = random_stream(seed, "roster");
    uint32_t least = game->adapter ? game->adapter->min_players : game->min_players;
    uint32_t most = game->adapter ? game->adapter->max_players : game->max_players;
    least = least ? least : 1;
    if (limits->players && (limits->players < least || limits->players > most)) {
        return must_format("--players is %" PRIu64 ", but the game takes %u to %u", limits->players,
                           least, most);
    }
    // Two players are the cheapest match with all kinds of misprediction.
    uint32_t wanted = one_in(&random, 2) ? 2 : random_between(&random, 1, MOST_DRAWN_PLAYERS);
    wanted = wanted < least ? least : wanted > most ? most : wanted;
    drawn->players = limits->players ? (uint32_t)limits->players : wanted;
    drawn->least_players = least;
    drawn->fixed_roster = game->fixed_roster;
    drawn->may_lose_players = !game->fixed_roster && least == 1;
    drawn->counts_from_zero = game->adapter != NULL;
    drawn->server_plays = one_in(&random, 4) && !game->adapter && drawn->players > 1;
    return NULL;
}

static void draw_hardness(uint64_t seed, const run_limits *limits, run_profile *drawn) {
    rtk_random random = random_stream(seed, "faults");
    // By the seed's number and not by chance, so that even a short sweep has steady links.
    bool steady = seed % STEADY_EVERY_SEEDS == 1;
    // Those seeds also count from zero, so that the first finding of a sweep is easy to read.
    uint32_t barred = limits->disabled_faults | (steady ? UNSTEADY_FAULTS | 1 << FAULT_WRAP : 0);
    for (uint32_t fault = 0; fault < FAULT_COUNT; fault++) {
        uint32_t severity = random_between(&random, 1, FAULT_MAX_SEVERITY);
        bool on = one_in(&random, fault == FAULT_REMATCH ? 4 : 2) && !(barred >> fault & 1);
        drawn->severity[fault] = (uint8_t)(on ? severity : 0);
    }
}

char *run_profile_sample(uint64_t seed, const rtk_game_info *game, const run_limits *limits,
                         run_profile *drawn) {
    static const uint32_t holds_ms[] = {50, 150, 150, 400, 1000};
    static const uint32_t commands_ms[] = {100, 500, 2000};
    static const uint32_t roll_backs_ms[] = {100, 400, 400, 3000};
    static const uint32_t sync_tests_ticks[] = {1, 1, 1, 2, 2, 4, PLAN_MAX_SYNC_TEST_TICKS};
    rtk_random random = random_stream(seed, "rates");
    *drawn = (run_profile){.tick_rate = game->tick_rate};
    drawn->ticks = one_in(&random, 8) ? 3 * RANDOM_RUN_DEFAULT_TICKS : RANDOM_RUN_DEFAULT_TICKS;
    drawn->ticks = limits->ticks ? (uint32_t)limits->ticks : drawn->ticks;
    drawn->hold_ms = PICK(&random, holds_ms);
    drawn->command_ms = PICK(&random, commands_ms);
    drawn->roll_back_ms = PICK(&random, roll_backs_ms);
    drawn->sync_test_ticks = PICK(&random, sync_tests_ticks);
    draw_hardness(seed, limits, drawn);
    char *problem = draw_roster(seed, game, limits, drawn);
    uint8_t *severity = drawn->severity;
    severity[FAULT_RECONNECT] = drawn->may_lose_players ? severity[FAULT_RECONNECT] : 0;
    severity[FAULT_HOST_LOSS] = game->host_migration ? severity[FAULT_HOST_LOSS] : 0;
    severity[FAULT_CONTROL] = game->has_server_phase ? severity[FAULT_CONTROL] : 0;
    return problem;
}

void run_profile_intensify(const run_limits *limits, run_profile *setting) {
    setting->ticks = limits->ticks ? setting->ticks : 3 * RANDOM_RUN_DEFAULT_TICKS;
    setting->hold_ms = 50;
    setting->command_ms = 100;
    setting->uses_all_commands = true;
    uint8_t *severity = setting->severity;
    severity[FAULT_JOIN] = severity[FAULT_LEAVE] = severity[FAULT_CRASH] = 0;
    severity[FAULT_HOST_LOSS] = 0;
}
