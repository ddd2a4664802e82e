// One process of a search. It makes run after run with no fork, trace or diagnosis.
#ifndef RETICK_FUZZ_SEARCHER_H
#define RETICK_FUZZ_SEARCHER_H

#include "fuzz/board.h"
#include "generate/run_profile.h"

typedef struct search_desc {
    const char *game_path;
    const char *corpus; // a folder
    run_options options;
    run_limits limits;
    uint64_t most_runs, deadline_us; // UINT64_MAX for no limit; by wall_clock_us
    size_t workers;
    board *shared;
} search_desc;

// Searches until the runs or the time are up, but not before there has been one run. Only once in a
// process, which must then end by _exit. Returns NULL, or the bad input that stopped it.
char *searcher_run(const search_desc *desc, size_t place, uint64_t seed);

#endif
