// One `retick fuzz`, shared by the files of the command.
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

    ARRAY_OF(uint64_t) faults; // one for each finding that was reported
    json_t *scenarios;
    bool must_restart;   // a worker's process can't be trusted any more
    bool has_slow_calls; // that a hasty timeout took for a hang
    int signal;
} campaign;

// triage.c

// Plays the moves in a fresh process. A finding of a fault that is new is diagnosed, stored,
// printed and shrunk. `file` holds them. Returns whether they have a finding. If not, the empty
// *passed gets their outcome, unless it is NULL.
bool triage_moves(campaign *self, rtk_bytes moves, const char *file, outcome *passed);
// The same for what a worker has found, or died of, with all that the workers must then be told.
void triage_desk(campaign *self, worker_slot *from, const job_result *death);
// Stores, counts and prints one run. Returns whether it counts as a failure.
bool campaign_add_run(campaign *self, const outcome *result, const char *reproduce,
                      uint64_t wall_time_us);
// Prints it, unless it has been, and frees it.
void campaign_warn(campaign *self, char *message);
// The command that plays a file of moves or, for NULL, that searches again. The caller frees it.
char *campaign_command_line(const campaign *self, const char *file);

// progress.c

void progress_show(campaign *self);
// Prints what the search came to, or adds that to the JSON.
void progress_sum_up(campaign *self, const outcome *total);

#endif
