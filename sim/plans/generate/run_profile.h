// The profile of a randomized run: who takes part, which faults are on, and how severe they are.
// The seed decides it, within the limits that the user has set.
#ifndef RETICK_GENERATE_RUN_PROFILE_H
#define RETICK_GENERATE_RUN_PROFILE_H

#include "generate/fault_set.h"

#include <retick/admission.h>
#include <retick/inspect.h>

enum {
    RANDOM_RUN_DEFAULT_TICKS = 600,
    RANDOM_RUN_MAX_TICKS = 1000000,
};

// What the user has fixed. All zero leaves everything to the seed.
typedef struct run_limits {
    uint64_t players, ticks;
    fault_set disabled_faults;
} run_limits;

// Reads the faults to keep, such as "loss, stall", "all" or "none". Returns NULL, or an error for
// the caller to free.
char *run_limits_read_faults(const char *text, fault_set *disabled_faults);
// Returns NULL, or why the game doesn't allow the limits, for the caller to free.
char *run_limits_check(const run_limits *limits, const rtk_game_info *game);
// The faults that aren't disabled and that the game is meant to survive.
fault_set run_limits_allowed_faults(const run_limits *limits, const rtk_game_info *game);

// The number of players that must be present from the start, and stay. It is at least 1.
uint32_t game_least_players(const rtk_game_info *game);

typedef struct run_profile {
    uint32_t players, least_players;
    uint32_t ticks, tick_rate;
    bool fixed_roster, lockstep;
    bool may_lose_players;         // to a short timeout
    bool counts_from_zero;         // an adapter game's ticks always do
    bool server_plays;             // and is one of the players
    uint8_t severity[FAULT_COUNT]; // from 0, which is off, to FAULT_MAX_SEVERITY
    // The mean times for which a bot holds an input, between its commands, and between forced
    // rollbacks.
    uint32_t hold_ms, command_ms, roll_back_ms;
    uint32_t sync_test_ticks;
    bool uses_all_commands;
    uint32_t slots; // for players
    bool has_approver;
    char valid_payload[RTK_MAX_PAYLOAD_BYTES + 1];
} run_profile;

// Fails as run_limits_check does.
char *run_profile_sample(uint64_t seed, const rtk_game_info *game, const run_limits *limits,
                         run_profile *profile);

// Prepares a second try at a run that tested nothing: the bots are more active and never leave, the
// network is reliable, and the run is longer if the limits allow that.
void run_profile_intensify(const run_limits *limits, run_profile *profile);

#endif
