// Plays a trace's machines again, one at a time, each in a fresh sandbox and with no netcode. The
// same descriptor always gives the same values. A sandbox's slot must be free, so destroy the
// cluster first, and give replays that live at once other slots.
#ifndef RETICK_REPLAY_REPLAY_H
#define RETICK_REPLAY_REPLAY_H

#include "game/game_copy.h"
#include "replay/saved_run.h"

// ---- One machine

typedef struct replay replay;
// What the trace's servers settle when this build of the game plays their steps.
typedef struct replay_history replay_history;

typedef struct replay_desc {
    const saved_run *run;
    sandbox_image *image;
    uint32_t machine;
    const sandbox_environment *environment; // NULL: those that the machine had
    bool no_frames;                         // no local code at all
    bool no_rollbacks; // no restores, and of the ticks only the runs that stood
    // A plain run: both of the above, only the server's side of a machine that has one, and for
    // NULL traits those of the run's reference.
    bool plain;
    // Where a client's worlds and patches come from. NULL: from the trace, as they were recorded.
    const replay_history *history;
    // Called in the sandbox, as on a machine. Its `kinds` are ignored: it gets all.
    rtk_observer observer;
} replay_desc;

// Borrows what the descriptor points to, but for the traits. A game that faults while it is
// declared gives a replay that has no steps, and whose sandbox has the fault.
replay *replay_open(const replay_desc *desc, char **error);
// NULL is allowed.
void replay_close(replay *play);

// The step that is next, good until it has been taken. NULL at the end, and after a fault or a
// problem. To have a hook around each step:
//     while ((step = replay_peek(play))) { before(step); replay_step(play); after(); }
// A step's index is the same whatever is left out.
const rtk_step *replay_peek(replay *play);
// Takes the next step, at its virtual time. False if there was none, or it didn't end well.
bool replay_step(replay *play);
// Takes this step in place of the next, such as a changed copy of it. NULL just skips that.
bool replay_step_as(replay *play, const rtk_step *step);
// Takes any step and leaves the next where it is, for a caller with steps of its own. The game must
// have been built.
bool replay_take(replay *play, const rtk_step *step);
// Takes all steps before the one with this index. False if one didn't end well.
bool replay_run_to(replay *play, uint64_t index);
// Takes steps up to the one that next runs this tick, and not that one. False if none does.
bool replay_run_to_tick(replay *play, uint32_t tick);

// Its `box` is the sandbox, which has any fault.
game_copy *replay_copy(const replay *play);
// As rtk_playback_world. Retain it to keep it; it goes with the replay in any case.
const rtk_world *replay_world(const replay *play, rtk_side side, uint32_t tick);
// What the latest step made, restored or settled; or NULL.
const rtk_world *replay_latest_world(const replay *play);
// Why a step couldn't be taken, other than a fault; or NULL.
const char *replay_problem(const replay *play);
// What was left out for want of a build that the machine swapped in; or NULL.
const char *replay_gap(const replay *play);
// The first crash, hang, broken invariant or misuse so far, worded as in a run; or NULL.
const finding *replay_finding(const replay *play);

// ---- All machines

// Where a machine's world first differs from the one that it should equal.
typedef struct replay_divergence {
    uint32_t tick;
    uint32_t machine;
    rtk_side side;
    uint64_t step; // the index of the step that made the world: mostly a tick's last run
    // The other is a server, or a plain run of that machine or of this same one.
    uint32_t other_machine;
    rtk_side other_side;
    uint64_t other_step;
    bool other_is_plain;
} replay_divergence;

typedef struct replay_verdict {
    outcome result; // the earliest finding, if there is one; for a desync, with field and values
    // For a desync, all of it. For other findings, the machine and its step, and other_is_plain if
    // it came in a plain run.
    replay_divergence at;
    replay_history *history;
    // Whether every hash was the recorded one. It needn't be after the game has been changed.
    bool as_recorded;
    char *gap; // the first machine's replay_gap; or NULL
    bool is_adapter;
    ARRAY_OF(char *) ignored; // for judge_trace
} replay_verdict;

// Replays every machine, and compares each client with its server and each server with a plain
// run: never with the recorded hashes. False if the trace can't be played. Clear it in any case.
bool replay_compare(const saved_run *run, sandbox_image *image, replay_verdict *verdict,
                    char **error);
void replay_verdict_clear(replay_verdict *verdict);

#endif
