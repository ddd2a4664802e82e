// A pause as the server and its clients both keep it, and the messages about it.
//
// A paused server goes on counting idle ticks, and reports arrivals by that count. So clients'
// clocks stay in step through a pause of any length, and only have to skip the idle ticks after it.
#ifndef RETICK_NET_PAUSE_H
#define RETICK_NET_PAUSE_H

#include "match/notes.h"
#include "world/bytes.h"

#include <retick/pacing.h>

typedef struct rt_pause {
    rtk_pause_state state; // without what depends on the machine
    uint64_t left_us;      // of its timeout, if it has one
    uint32_t serial;       // so that a late request to resume can't end a later pause
    uint64_t idle_ticks;   // the server's since it started, and a client's since its welcome
    bool withholds_world;  // from this client, because the world has another player in its slot
} rt_pause;

enum {
    RT_MAX_PAUSE_BYTES = 32 // in either message
};

static inline bool rt_is_paused(const rt_pause *pause) {
    return pause->state.cause != RTK_NOT_PAUSED;
}

static inline bool rt_player_may_resume(const rtk_pause_state *state, rtk_player player) {
    return player.number && (state->players_may_resume || (state->cause == RTK_PAUSED_BY_PLAYER &&
                                                           rtk_same_player(state->player, player)));
}

// Counts time against its timeout.
static inline void rt_age_pause(rt_pause *pause, uint64_t passed_us) {
    pause->left_us -= passed_us < pause->left_us ? passed_us : pause->left_us;
}

// The server's message, of the kind RT_PAUSE.
void rt_write_pause(const rt_pause *pause, rt_buffer *out);
// False if it is malformed. `pause` has the message before this one.
bool rt_read_pause(rt_reader in, uint32_t max_players, rt_pause *pause);

// A player's message, of the kind RT_PAUSE_REQUEST.
typedef struct rt_pause_request {
    bool resumes;
    uint32_t serial;
} rt_pause_request;

void rt_write_pause_request(rt_pause_request request, rt_buffer *out);
bool rt_read_pause_request(rt_reader in, rt_pause_request *request);

#endif
