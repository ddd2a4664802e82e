// Finds few parts of a transplant that are enough to remove a failure, by delta debugging.
#ifndef RETICK_DIAGNOSE_PART_SEARCH_H
#define RETICK_DIAGNOSE_PART_SEARCH_H

#include "diagnose/experiment.h"
#include "graph/transplant.h"

typedef struct part_search {
    const graph_transplant *plan;
    // Copies the chosen parts, and plays on. It is inconclusive if the game fails in another way.
    experiment_verdict (*try_parts)(void *context, const bool *chosen);
    void *context;
    size_t trials_left;
    // Each has a flag for every part.
    bool *chosen; // those that are set at the start stay so, and aren't enough
    bool *needed; // for the added parts that a trial has singled out; one may stand for a family
} part_search;

// Adds parts to `chosen` until they are enough. False, with none added, if it finds no such parts.
bool part_search_run(part_search *self);

#endif
