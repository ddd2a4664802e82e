// Replays one machine of a trace, in a fresh sandbox and without netcode.
//
// The same descriptor always gives the same values. The sandbox's slot must be free, so destroy the
// cluster first, and give different slots to replays that exist at the same time.
#ifndef RETICK_REPLAY_REPLAY_H
#define RETICK_REPLAY_REPLAY_H

#include "game/game_copy.h"
#include "replay/history.h"
#include "replay/saved_run.h"

typedef struct replay replay;

typedef struct replay_desc {
    const saved_run *run;
    sandbox_image *image;
    uint32_t machine;
    const sandbox_environment *environment; // NULL for the machine's original environment
    bool no_frames;                         // runs no local code at all
    bool no_rollbacks;                      // skips restores, and the runs of ticks that they undid
    // Makes it a reference run. This implies both options above, skips the client side of a machine
    // that also has a server, and uses the reference's environment by default. Each match that a
    // server hosts gets a new copy of the game.
    bool is_reference;
    // The source of a client's worlds and patches. If it is NULL, they come from the trace.
    const replay_history *history;
    // It is called inside the sandbox, and receives every note regardless of its `kinds`.
    rtk_observer observer;
} replay_desc;

// Borrows everything that the descriptor points to, except the environment. If the game faults
// while it is being declared, the replay has no steps and its sandbox holds the fault.
replay *replay_open(const replay_desc *desc, char **error);
// NULL is allowed.
void replay_close(replay *play);

// ---- Stepping

// Returns the next step, which is valid until it has been taken. Returns NULL at the end of the
// trace, and after a fault or an error. A step keeps its index even if others are skipped.
//     while ((step = replay_peek(play))) { before(step); replay_step(play); after(); }
const rtk_step *replay_peek(replay *play);
// Takes the next step, at its virtual time. Returns false if there was none, or if it failed.
bool replay_step(replay *play);
// Takes a step of the caller's own, without advancing in the trace. The game must have been built.
bool replay_take(replay *play, const rtk_step *step);
// Takes all the steps before the one with this index. Returns false if one of them failed.
bool replay_run_to(replay *play, uint64_t index);

// Whether the step produces a new world: it starts a match, loads a world or runs a tick.
static inline bool step_makes_world(const rtk_step *step) {
    return step->kind == RTK_STEP_START || step->kind == RTK_STEP_WORLD ||
           step->kind == RTK_STEP_TICK;
}

// ---- Inspecting

// The copy's `box` is the sandbox, which holds any fault.
game_copy *replay_copy(const replay *play);
// Works like rtk_playback_world. Even a retained world is freed when the replay is closed.
const rtk_world *replay_world(const replay *play, rtk_side side, uint32_t tick);
// The world that the latest step made, restored or settled, or NULL.
const rtk_world *replay_latest_world(const replay *play);
// The index of the step that made the world that replay_world returns for this tick.
uint64_t replay_made_by(const replay *play, rtk_side side, uint32_t tick);
// What the server phase changed in the latest tick.
rtk_bytes replay_patch(const replay *play);
// Whether the step runs a tick that is rolled back later in the trace.
bool replay_is_undone(const replay *play, const rtk_step *step);
// The match that the machine's client is following, or NULL.
const settled_match *replay_followed(const replay *play);

// Each of these returns NULL if there is nothing to report.

// The first crash, hang, broken invariant or misuse so far, with the message that a run gives it.
const finding *replay_finding(const replay *play);
// Why a step couldn't be taken, unless the reason is a fault.
const char *replay_error(const replay *play);
// What was skipped because a build that the machine hot reloaded isn't available.
const char *replay_missing_build(const replay *play);

#endif
