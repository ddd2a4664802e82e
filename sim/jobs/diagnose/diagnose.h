// Explains a finding by experiments on its trace: where it began, and what caused it.
// docs/diagnosis.md describes the experiments.
#ifndef RETICK_DIAGNOSE_DIAGNOSE_H
#define RETICK_DIAGNOSE_DIAGNOSE_H

#include "replay/compare.h"

// All of these replace text in the finding, which must own it, as those of an outcome do. The game
// runs only in child processes, which need the sandbox slots of the trace's machines to be free.
// The search for a cause has a budget of work, which load doesn't change: see trial_budget.

// For a finding that replay_compare has made `at` that place. Moves the place's step and tick back
// to where the finding's system went wrong, if that was earlier.
void diagnose_at(const saved_run *run, sandbox_image *image, replay_divergence *at, finding *found);
// Whether a finding's system is a whole step, such as "load", which no note names.
bool diagnose_is_step(const char *system);
// For a finding of the run that the trace recorded. A desync becomes the trace's earliest, which is
// the one that a replay reports. Findings that aren't about the game's code are left as they are.
void diagnose(const saved_run *run, sandbox_image *image, finding *found);
// The same for the finding of a run that has just ended, from the trace that it names.
void diagnose_outcome(outcome *result);

#endif
