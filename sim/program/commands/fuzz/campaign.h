// The state of one `retick fuzz`.
#ifndef RETICK_COMMANDS_FUZZ_CAMPAIGN_H
#define RETICK_COMMANDS_FUZZ_CAMPAIGN_H

#include "base/pool.h"
#include "cli/results.h"
#include "cli/tally.h"
#include "fuzz/fuzz_worker.h"

typedef struct campaign {
    const arguments *given;
    fuzz_desc search;
    char *name; // of its scenario
    results stored;
    tally counted;
    uint64_t started_us, next_progress_us;

    ARRAY_OF(uint64_t) signatures; // of the findings that were reported
    json_t *scenarios;
    bool must_restart;   // a worker's process can't be trusted any more
    bool has_slow_calls; // the short timeout has mistaken one for a hang
    int signal;
} campaign;

// Stores, counts and prints one run. Returns whether it counts as a failure.
bool campaign_add_run(campaign *self, const outcome *result, const char *reproduce,
                      uint64_t wall_time_us);
// Prints the warning unless it is a repeat, and frees it.
void campaign_warn(campaign *self, char *message);
// The command that plays a file of moves or, for NULL, that searches again. The caller frees it.
char *campaign_command_line(const campaign *self, const char *file);

#endif
