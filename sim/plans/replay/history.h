// What replayed servers settled, for replayed clients to be given and to be compared with.
#ifndef RETICK_REPLAY_HISTORY_H
#define RETICK_REPLAY_HISTORY_H

#include "replay/replay.h"

typedef struct settled_tick {
    uint64_t step; // that made the world
    uint64_t hash;
    uint32_t recorded_check; // by which a client's steps are known to follow this match
    rtk_bytes patch;
    rtk_bytes saved; // only at ticks at which some client gets a world
} settled_tick;

typedef struct settled_match {
    uint32_t machine, first_tick;
    uint64_t start_step;
    bool has_changed; // some tick has another hash than was recorded
    ARRAY_OF(settled_tick) ticks;
} settled_match;

replay_history *history_create(const saved_run *run);
void history_destroy(replay_history *past);

// For a server's step START, and for each SETTLE of it, with the step that made the world.
void history_begin_match(replay_history *past, const rtk_step *start);
void history_add(replay_history *past, const rtk_step *settle, uint64_t made_by,
                 const rtk_world *world, rtk_bytes patch);

// NULL if the match is, or didn't get that far.
const settled_tick *history_at(const settled_match *match, uint32_t tick);
// The newest match that had this step's tick with its check, or `likely` if none did. A client
// changes match only with a WORLD, so for other steps it is `likely` if that had it too.
const settled_match *history_find(const replay_history *past, const settled_match *likely,
                                  const rtk_step *step);

// replay.c: the match that the machine's client follows, or NULL.
const settled_match *replay_followed(const replay *play);
// The index of the step that made the world that replay_world gives for this tick.
uint64_t replay_made_by(const replay *play, rtk_side side, uint32_t tick);
// What the server phase changed in the latest tick.
rtk_bytes replay_patch(const replay *play);
// Whether the step is a run of a tick that was later undone.
bool replay_is_undone(const replay *play, const rtk_step *step);

#endif
