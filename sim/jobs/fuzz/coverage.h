// Turns what a run did into the counters that guide the search. The state is global to the process.
#ifndef RETICK_FUZZ_COVERAGE_H
#define RETICK_FUZZ_COVERAGE_H

#include "cluster/cluster.h"

enum {
    MOST_EDGES = 1 << 20 // in a larger game, edges share counters
};

typedef struct coverage {
    uint8_t *counters;
    size_t count;
    size_t edge_count; // in the game's code; 0 if it wasn't built with coverage
} coverage;

// Loads the game so that it reports its comparisons. Fails as sandbox_image_load does.
sandbox_image *coverage_open(const char *game_path, coverage *opened, char **error);

// The callbacks for a move_run_desc.
void coverage_on_start(cluster *sim);
void coverage_on_tick(cluster *sim);

// Marks the edges that the run took on any machine.
void coverage_mark_edges(uint8_t *edges);
// Adds a run that passed to the counters. Calls back with the index of each counter that no run
// will set again.
void coverage_count(const outcome *result, void (*superseded)(size_t counter));

#endif
