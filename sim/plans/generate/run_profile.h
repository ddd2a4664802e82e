// A setting: who takes part in a hunt's run, which faults are on at all, and how hard.
#ifndef RETICK_GENERATE_RUN_PROFILE_H
#define RETICK_GENERATE_RUN_PROFILE_H

#include <retick/inspect.h>

// Their names are promised, in --faults.
#define INJECTED_FAULTS(X)                                                                         \
    X(DELAY, "delay")                                                                              \
    X(JITTER, "jitter")                                                                            \
    X(LOSS, "loss")                                                                                \
    X(DUPLICATE, "duplicate")                                                                      \
    X(CORRUPT, "corrupt")                                                                          \
    X(PARTITION, "partition")                                                                      \
    X(STALL, "stall")                                                                              \
    X(PACE, "pace")                                                                                \
    X(SPECTATOR, "spectator")                                                                      \
    X(JOIN, "join")                                                                                \
    X(LEAVE, "leave")                                                                              \
    X(CRASH, "crash")                                                                              \
    X(FETCH_WORLD, "fetch-world")                                                                  \
    X(REMATCH, "rematch")                                                                          \
    X(RECONNECT, "reconnect")                                                                      \
    X(HOST_LOSS, "host-loss")                                                                      \
    X(CONTROL, "control")                                                                          \
    X(WRAP, "wrap")

typedef enum injected_fault {
#define X(id, name) FAULT_##id,
    INJECTED_FAULTS(X)
#undef X
    FAULT_COUNT
} injected_fault;

enum {
    RANDOM_RUN_DEFAULT_TICKS = 600,
    RANDOM_RUN_MAX_TICKS = 1000000,
    FAULT_MAX_SEVERITY = 3,
};

// What the user has fixed. All zero leaves everything to the seed.
typedef struct run_limits {
    uint64_t players, ticks;
    uint32_t disabled_faults; // bit n for injected_fault n
} run_limits;

// Reads the faults to keep, such as "loss, stall", "all" or "none". Returns NULL, or what is wrong
// for the caller to free.
char *run_limits_read_faults(const char *text, uint32_t *disabled_faults);

typedef struct run_profile {
    uint32_t players;
    uint32_t least_players; // so many are there from the start, and stay
    uint32_t ticks, tick_rate;
    bool fixed_roster;
    bool may_lose_players;         // to a short timeout
    bool counts_from_zero;         // as an adapter's game does with its ticks
    bool server_plays;             // and is one of the players
    uint8_t severity[FAULT_COUNT]; // 0 is off, up to FAULT_MAX_SEVERITY
    // The mean times for which a bot holds an input, between its commands, and between forced
    // rollbacks.
    uint32_t hold_ms, command_ms, roll_back_ms;
    uint32_t sync_test_ticks;
    bool uses_all_commands;
} run_profile;

// Returns NULL, or why the game doesn't allow the limits, for the caller to free.
char *run_profile_sample(uint64_t seed, const rtk_game_info *game, const run_limits *limits,
                         run_profile *drawn);

// For a second try at a run that tested nothing: busier bots that stay, and more ticks if allowed.
void run_profile_intensify(const run_limits *limits, run_profile *setting);

// A stream of its own for each purpose, so that narrowing a hunt leaves the other draws alone.
rtk_random random_stream(uint64_t seed, const char *purpose);

static inline uint32_t random_between(rtk_random *random, uint32_t least, uint32_t most) {
    return least + rtk_random_below(random, most - least + 1);
}

static inline bool one_in(rtk_random *random, uint32_t count) {
    return rtk_random_below(random, count) == 0;
}

#define PICK(random, choices) ((choices)[rtk_random_below(random, RTK_COUNT_(choices))])

#endif
