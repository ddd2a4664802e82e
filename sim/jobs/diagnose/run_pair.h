// Plays a passing and a failing run in turn, stops either at a moment, and goes on from there as
// the passing run does. A fork at that moment is a trial. It is for use in an experiment's
// subprocess.
#ifndef RETICK_DIAGNOSE_RUN_PAIR_H
#define RETICK_DIAGNOSE_RUN_PAIR_H

#include "base/string_list.h"
#include "diagnose/carriers.h"
#include "diagnose/runner.h"

// Positions are indices in a list of steps. A moment is the position of a step of the failing run
// that both runs take. It lies before that step or, with extra calls, just after the step's own.
typedef struct run_pair {
    const carriers_desc *desc;
    diagnosis_budget *budget;
    experiment setups[2];
    const step_list *lists[2];
    size_t ends[2]; // after the step that shows the failure
    ARRAY_OF(size_t) moments;
    runner control;
    experiment_result unused;

    uint64_t later_hashes[LATER_TICKS]; // of the passing run
    size_t later_count;
    uint64_t slowest_step_us;
    string_list plugins; // that either run has open at the moment

    run_kind kind; // of the run that exists now
    runner run;
    size_t next;
} run_pair;

typedef struct pair_verdict {
    experiment_verdict verdict;
    size_t position; // of the step that failed
} pair_verdict;

// Plays the control. False if there is no moment to try.
bool run_pair_open(run_pair *self, const carriers_desc *desc, diagnosis_budget *budget);
// Replaces the run that exists by a new one. These three return false if the game fails.
bool run_pair_start(run_pair *self, run_kind kind);
bool run_pair_take(run_pair *self);
bool run_pair_play_to(run_pair *self, size_t position);
// Where a moment lies in the list of the run that exists.
size_t run_pair_position(const run_pair *self, size_t moment);
bool run_pair_has_extra_calls(const run_pair *self);
// Opens the plugins that only the other run has, so that both have the same variables.
void run_pair_share_plugins(run_pair *self);

// Calls the hook at the moment, which must be the next step's. From there on the run has only the
// passing run's history. It stops before the step at `end`, or at the failure.
pair_verdict run_pair_play_on(run_pair *self, tick_hook hook, size_t end);
// Repeats the last tick's inputs. The passing run records the hashes, and the other compares them.
experiment_verdict run_pair_play_later_ticks(run_pair *self);

// Runs `work` in a fork. False if that died or the budget is used up.
bool run_pair_fork(run_pair *self, void (*work)(const void *context, void *result),
                   const void *context, void *result, size_t result_size);
// Returns the index in `moments` of one from which the failure follows, while it doesn't from the
// one before. So the damage was done between the two. It leaves the failing run there.
size_t run_pair_find_moment(run_pair *self);

#endif
