// Explains a finding by experiments on its trace: where it began, and what caused it.
// docs/diagnosis.md describes the experiments.
#ifndef RETICK_DIAGNOSE_DIAGNOSE_H
#define RETICK_DIAGNOSE_DIAGNOSE_H

#include "replay/compare.h"

// These functions replace text in the finding, which must own its text, as an outcome's findings
// do. The game runs only in subprocesses, which need the sandbox slots of the trace's machines to
// be free. The search for a cause is limited by a budget: see budget.h.

// Diagnoses a finding that replay_compare made at `at`. If the finding's system went wrong earlier,
// the step and tick of `at` are moved back to there.
void diagnose_at(const saved_run *run, sandbox_image *image, replay_divergence *at, finding *found);
// Whether a finding's system is a whole step, such as "load", and not code that a note names.
bool diagnose_is_step(const char *system);
// Diagnoses a finding of the run that the trace recorded. A desync is replaced by the trace's
// earliest one, which a replay would report. Findings that aren't about the game's code are left as
// they are.
void diagnose(const saved_run *run, sandbox_image *image, finding *found);
// The same for the finding of a run that has just ended, from the trace that it names.
void diagnose_outcome(outcome *result);

#endif
