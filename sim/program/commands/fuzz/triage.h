// Confirms what the fuzzing workers find, and reports each distinct failure once.
#ifndef RETICK_COMMANDS_FUZZ_TRIAGE_H
#define RETICK_COMMANDS_FUZZ_TRIAGE_H

#include "commands/fuzz/campaign.h"

// Plays the moves, which `file` holds, in a fresh process, and returns whether they fail. A failure
// with a new signature is diagnosed, stored, printed and shrunk. If they pass and `passed` isn't
// NULL, the empty *passed gets their outcome.
bool triage_moves(campaign *self, rtk_bytes moves, const char *file, outcome *passed);
// Triages the moves that a worker reported or died on, and updates the workers' shared state.
void triage_worker(campaign *self, worker_slot *from, const job_result *death);

#endif
