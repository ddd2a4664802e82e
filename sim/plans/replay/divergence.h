// Finds where recorded machines diverge, from their traces alone and without loading the game.
#ifndef RETICK_REPLAY_DIVERGENCE_H
#define RETICK_REPLAY_DIVERGENCE_H

#include "replay/saved_run.h"

typedef struct divergence_query {
    const saved_run *left;
    const saved_run *right; // NULL to compare the machines within `left`
    const char *machine;    // the only machine to compare, or NULL for all
    // Optional. It is called for each field that differs, if the traces store both worlds.
    bool (*each)(void *context, const rtk_difference *difference);
    void *context;
} divergence_query;

// Adds the earliest desync, if there is one, to *result, and sets how many settled ticks could be
// compared. If there is no desync but the comparison was incomplete, returns the reason, which the
// caller frees. Otherwise returns NULL.
char *divergence_find(const divergence_query *query, outcome *result, uint64_t *compared_ticks);

#endif
