// Shrinks a failing plan for as long as it keeps failing in the same way.
#ifndef RETICK_SHRINK_SHRINK_H
#define RETICK_SHRINK_SHRINK_H

#include "model/options.h"
#include "model/plan.h"

typedef struct shrink_desc {
    const char *game_path;
    const run_options *options; // but for the seed, which is the plan's
    const finding *found;
    size_t workers;
    uint64_t budget_us; // of wall-clock time; 0 for no limit
    uint64_t silence_limit_us;
    // Optional. Called in the worker for each plan that has the same failure. The plan counts as
    // failing only if this returns true.
    bool (*confirm)(void *context, const run_options *options, const plan *steps);
    void *context;
} shrink_desc;

typedef struct shrink_result {
    bool recurs;   // false if the original plan didn't fail again; it is then unchanged
    bool finished; // false if the budget ran out first
    uint64_t runs;
    uint32_t players; // for the plan's run_options: a fixed roster shrinks with its machines
    int signal;       // that interrupted it; the caller should raise it
    char *error;      // bad input, for the caller to free
} shrink_result;

// Replaces *steps with the smallest plan found. All of the game's code runs in forked workers. If
// the budget suffices, the result doesn't depend on their number.
shrink_result shrink_plan(const shrink_desc *desc, plan *steps);

#endif
