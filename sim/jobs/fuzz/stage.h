// One run of a list of moves, shared by the files that play it.
#ifndef RETICK_FUZZ_STAGE_H
#define RETICK_FUZZ_STAGE_H

#include "fuzz/census.h"
#include "fuzz/perform.h"
#include "generate/devices.h"
#include "generate/follower.h"

enum {
    ACTOR_NAME_BYTES = 16,
};

// A machine that plays or watches, or did.
typedef struct actor {
    char name[ACTOR_NAME_BYTES];
    bool is_spectator, is_away;
    uint64_t troubled_until_us; // by a partition or a stall
    uint64_t heals_us;          // when its partition ends, or 0
    action healing;
    uint8_t *input;
    device_user devices;
} actor;

typedef struct stage {
    const performance *asked;
    const repertoire *game;
    cluster *sim;
    follower *guide; // NULL unless the game has a `bot`
    census entities;
    uint32_t places, players; // the most that may have come, and how many have
    actor actors[RTK_MAX_PLAYERS + 1];
    size_t actor_count;
    actor server; // for what befalls it while it doesn't play
    bool has_spectator;
    uint32_t starts, hosts_lost;
    const char *successor; // the latest machine to have taken the match over, or NULL
} stage;

// Starts a new machine and has it join.
void stage_add_actor(stage *run, bool is_spectator);
// Starts an actor's program.
void stage_start(stage *run, const actor *who);
// For moves from MOVE_LINK to MOVE_SET_ROLES. It does nothing if the move makes no sense now.
void stage_disturb(stage *run, const move *step, actor *who);
// Ends the partitions whose time is up.
void stage_heal(stage *run);

#endif
