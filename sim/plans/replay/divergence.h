// Finds where recorded machines part, from traces alone.
#ifndef RETICK_REPLAY_DIVERGENCE_H
#define RETICK_REPLAY_DIVERGENCE_H

#include "replay/saved_run.h"

typedef struct divergence_query {
    const saved_run *left;
    const saved_run *right; // NULL compares the machines of the one trace
    const char *machine;    // only this one; or NULL
    // Optional. Gets each field that differs, if the traces hold both worlds.
    bool (*each)(void *context, const rtk_difference *difference);
    void *context;
} divergence_query;

// Adds the earliest desync, if there is one, to *result, and sets how many settled ticks could be
// compared. With no desync, returns NULL only if it saw all that there was to compare. Otherwise
// the caller frees the reason.
char *divergence_find(const divergence_query *query, outcome *result, uint64_t *compared_ticks);

#endif
