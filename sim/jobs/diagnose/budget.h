// Limits the work of a diagnosis in a way that the computer's load can't affect.
#ifndef RETICK_DIAGNOSE_BUDGET_H
#define RETICK_DIAGNOSE_BUDGET_H

#include "replay/saved_run.h"

// What a diagnosis has used so far. Only time that experiments spend computing or blocked counts.
typedef struct diagnosis_budget {
    uint64_t silence_limit_us; // between one experiment's heartbeats
    uint64_t spent_us;
    size_t heap_bytes; // that the game has live, for which it gets more time
    unsigned count;
    bool is_enforced;  // only during the search for a cause, so it never affects the tick or field
    bool is_exhausted; // an experiment was skipped because of it
    bool was_killed;   // the system refused or killed an experiment's process
} diagnosis_budget;

// Whether the search for a cause may run another experiment. If not, the budget records that.
bool budget_allows_another(diagnosis_budget *budget);
// The limit for one call into the game: the run's own, if it had one.
uint64_t budget_call_timeout_us(const saved_run *run);
diagnosis_budget budget_for(const saved_run *run);

// Calls work(context, result) in a child process, on zeroed memory that is then copied to `result`,
// and charges the budget. False if the child died or stalled.
bool run_in_subprocess(void (*work)(const void *context, void *result), const void *context,
                       void *result, size_t result_size, diagnosis_budget *budget);

#endif
