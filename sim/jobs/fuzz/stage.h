// One run of a list of moves, shared by the files that play it.
#ifndef RETICK_FUZZ_STAGE_H
#define RETICK_FUZZ_STAGE_H

#include "fuzz/entity_pool.h"
#include "fuzz/run_moves.h"
#include "generate/devices.h"
#include "generate/follower.h"

enum {
    ACTOR_NAME_BYTES = 16,
};

// A machine that plays or watches, or did.
typedef struct participant {
    char name[ACTOR_NAME_BYTES];
    bool is_spectator, is_away;
    uint64_t troubled_until_us; // by a partition or a stall
    uint64_t heals_us;          // when its partition ends, or 0
    action healing;
    uint8_t *input;
    device_user devices;
} participant;

typedef struct move_run {
    const move_run_desc *asked;
    const input_grammar *game;
    cluster *sim;
    follower *guide; // NULL unless the game has a `bot`
    entity_pool entities;
    uint32_t places, players; // the most that may have come, and how many have
    participant participants[RTK_MAX_PLAYERS + 1];
    size_t participant_count;
    participant server; // for what befalls it while it doesn't play
    bool has_spectator;
    uint32_t starts, hosts_lost;
    const char *successor; // the latest machine to have taken the match over, or NULL
} move_run;

// Starts a new machine and has it join.
void stage_add_actor(move_run *run, bool is_spectator);
// Starts an actor's program.
void stage_start(move_run *run, const participant *who);
// For moves from MOVE_LINK to MOVE_SET_ROLES. It does nothing if the move makes no sense now.
void stage_disturb(move_run *run, const move *step, participant *who);
// Ends the partitions whose time is up.
void stage_heal(move_run *run);

#endif
