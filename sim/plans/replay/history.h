// Records what replayed servers settled, so that replayed clients can be fed and checked with it.
#ifndef RETICK_REPLAY_HISTORY_H
#define RETICK_REPLAY_HISTORY_H

#include "replay/saved_run.h"

typedef struct replay_history replay_history;

typedef struct settled_tick {
    uint64_t step; // the index of the step that made the world
    uint64_t hash;
    uint32_t recorded_check; // identifies the steps of clients that followed this match
    rtk_bytes patch;
    rtk_bytes saved; // the whole world, but only at ticks at which some client received one
} settled_tick;

typedef struct settled_match {
    uint32_t machine, first_tick;
    uint64_t start_step;
    bool has_changed; // some tick's hash differs from the recorded one
    ARRAY_OF(settled_tick) ticks;
} settled_match;

replay_history *history_create(const saved_run *run);
// NULL is allowed.
void history_destroy(replay_history *history);

// Call the first for a server's START step, and the second for each of its SETTLE steps. `made_by`
// is the index of the step that made the world.
void history_begin_match(replay_history *history, const rtk_step *start);
void history_add(replay_history *history, const rtk_step *settle, uint64_t made_by,
                 const rtk_world *world, rtk_bytes patch);

// Returns NULL if the match is NULL or didn't reach that tick.
const settled_tick *history_at(const settled_match *match, uint32_t tick);
// Finds the match that a client's step belongs to: the newest one that has its tick and check, or
// else `current`. Only a WORLD step moves a client to another match, so other steps prefer
// `current`.
const settled_match *history_find(const replay_history *history, const settled_match *current,
                                  const rtk_step *step);

#endif
