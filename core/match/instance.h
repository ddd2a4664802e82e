// An adapter's match and its one instance of the game.
#ifndef RETICK_MATCH_INSTANCE_H
#define RETICK_MATCH_INSTANCE_H

#include "match/adapter.h"

typedef struct rt_past_players {
    rt_buffer joined; // see past_players.c
    // While an instance catches up: how many of those have joined, and which is in each slot.
    uint32_t passed, in_slot[RTK_MAX_PLAYERS];
} rt_past_players;

typedef struct rt_adapted {
    rtk_match match;
    rtk_world live;
    rtk_host host;
    void *instance;
    uint32_t instance_number; // from 1
    uint64_t seed, elapsed;
    uint64_t max_elapsed; // a tick up to here is a replay
    bool catching_up, has_run_frames;
    uint8_t *inputs;
    size_t last_save_bytes;
    rt_history history;
    rt_past_players past;
    uint64_t present; // the players of the instance's latest tick or load
    rtk_declaration phase;
    char phase_name[96];
    struct rt_adapted_world *spare_worlds;
} rt_adapted;

static inline const rtk_adapter *rt_adapter_of(const rtk_match *match) {
    return match->game->info.adapter;
}

// Whether other machines are sent the inputs of the match in place of a save.
static inline bool rt_sends_history(const rtk_match *match) {
    return match->game->info.lockstep || rt_adapter_of(match)->flags & RTK_LOCAL_SAVES;
}

static inline size_t rt_adapter_input_bytes(const rtk_adapter *adapter) {
    return (size_t)adapter->max_players * adapter->input_size;
}

// Replaces the instance with a new one. False, with an error, if the game can't start.
bool rt_instance_create(rt_adapted *self, uint64_t seed);
void rt_instance_destroy(rt_adapted *self);
// Runs one tick. `inputs` are for the match's player slots, or NULL.
void rt_instance_advance(rt_adapted *self, uint64_t players, const uint8_t *inputs);
// Runs the ticks of a written history that the instance hasn't run yet.
void rt_instance_catch_up(rt_adapted *self, rt_reader history, uint64_t elapsed);
// Tries first with the room that `out` has now. False, with an error, if the game won't say how
// large its save is.
bool rt_instance_save(rt_adapted *self, rt_buffer *out);

// past_players.c, for a game that sends its history.
// Call it before each tick, with the player slots that join on it.
void rt_remember_joins(rt_adapted *self, uint64_t joined);
void rt_write_past_players(const rt_adapted *self, uint64_t elapsed, rt_buffer *out);
// Returns the history that follows them. With no `past` it only validates them.
rt_reader rt_read_past_players(rt_reader in, uint32_t max_players, rt_past_players *past);
// Who was in a slot at the tick that an instance has caught up to.
const rtk_player_info *rt_past_player(rt_adapted *self, rtk_player player);

#endif
