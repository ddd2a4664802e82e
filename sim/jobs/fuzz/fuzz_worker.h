// One process of a search. It makes one run after another, without forking, tracing or diagnosing.
#ifndef RETICK_FUZZ_FUZZ_WORKER_H
#define RETICK_FUZZ_FUZZ_WORKER_H

#include "fuzz/shared_state.h"
#include "generate/run_profile.h"

typedef struct fuzz_desc {
    const char *game_path;
    const char *corpus; // a folder
    run_options options;
    run_limits limits;
    uint64_t most_runs, deadline_us; // UINT64_MAX for no limit; the deadline is by wall_clock_us
    size_t workers;
    fuzz_shared *shared;
} fuzz_desc;

// Searches until the runs or the time are used up, but makes at least one run. Call it only once in
// a process, which must then end with _exit. Returns NULL, or the error that stopped it.
char *fuzz_worker_run(const fuzz_desc *desc, size_t slot_index, uint64_t seed);

#endif
