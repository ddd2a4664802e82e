// A match in which the caller decides, one step at a time, who joins or leaves and which fault
// comes next. The fuzzer uses this in place of a schedule.
//
// A request does nothing if it is impossible now, or would go beyond what a schedule can do. A
// correct game therefore converges after any sequence of requests.
#ifndef RETICK_GENERATE_MATCH_DRIVER_H
#define RETICK_GENERATE_MATCH_DRIVER_H

#include "generate/devices.h"
#include "generate/faults.h"
#include "generate/generated_run.h"
#include "generate/machines.h"
#include "generate/pacing.h"

enum {
    MOST_PARTICIPANTS = RTK_MAX_PLAYERS + 2, // with the spectator and the newcomer
};

typedef struct match_setup {
    uint32_t first_players, most_players;
    uint32_t delay_choice; // any number; it selects the delay with which links start
    fault_set allowed_faults;
    // Each of these is ignored if the game or the allowed faults rule it out.
    bool server_plays, uneven_frames, short_timeout, wraps_counters;
} match_setup;

// A machine that plays or spectates, or did.
typedef struct participant {
    char name[MACHINE_NAME_BYTES];
    bool is_spectator, is_away;
    uint64_t recovered_us;     // when it may have another partition or stall
    uint64_t partition_end_us; // 0 if it isn't partitioned
    action partition_end;
    device_user devices;
} participant;

typedef struct match_driver {
    generated_run *run;
    match_setup setup;
    const rtk_game_info *game;
    participant participants[MOST_PARTICIPANTS];
    size_t participant_count;
    uint32_t players; // that have joined so far
    bool has_spectator;
    uint32_t starts, saves, hosts_lost;
    uint64_t server_recovered_us;
    pause_ender pauses;
    network_split split;
    uint64_t split_end_us; // 0 if there is none now
    bool has_split;
} match_driver;

// Starts the server and the first players, and waits until they are playing. Returns NULL, or why
// the game can't start, for the caller to free. The driver must not be moved afterwards.
char *match_driver_start(match_driver *self, generated_run *run, match_setup setup);
// Call it after each tick. It ends partitions and pauses, and releases keys, when their time is up.
void match_driver_update(match_driver *self);

// Brings back a machine that has left, or else adds a player.
void match_driver_join(match_driver *self, rtk_random *random);
void match_driver_add_spectator(match_driver *self);
// `how` is ACTION_LEAVE, ACTION_QUIT or ACTION_CRASH.
void match_driver_remove(match_driver *self, participant *who, action_kind how);
void match_driver_kick(match_driver *self, participant *who, rtk_random *random);
// A stranger joins, in place of the one before.
void match_driver_add_newcomer(match_driver *self, rtk_random *random);
void match_driver_lose_host(match_driver *self, rtk_random *random);
// The server saves, stops, and hosts from the save.
void match_driver_save(match_driver *self, rtk_random *random);

void match_driver_change_link(match_driver *self, participant *who, rtk_random *random);
void match_driver_partition(match_driver *self, participant *who, rtk_random *random);
// It needs a short timeout, or no split would last long enough to fork the match.
void match_driver_split(match_driver *self, rtk_random *random);
// Sometimes it stalls the server instead.
void match_driver_stall(match_driver *self, participant *who, rtk_random *random);
void match_driver_change_pace(match_driver *self, const participant *who, rtk_random *random);
void match_driver_delay_input(match_driver *self, const participant *who, rtk_random *random);
// Either this player asks, or the host pauses.
void match_driver_pause(match_driver *self, const participant *who, rtk_random *random);
void match_driver_fetch_world(match_driver *self, const participant *who);
void match_driver_make_gesture(match_driver *self, participant *who, rtk_random *random);
// Runs a few ticks with a wrong input, and rolls back. The adapter's `bot`, if there is one,
// overwrites `input`, which is NULL if the game has none.
void match_driver_force_rollback(match_driver *self, const participant *who, rtk_random *random,
                                 void *input, size_t input_size);

#endif
