// A run ends at its first finding, so a known one would hide all that comes after it.
#ifndef RETICK_SUITE_PAST_KNOWN_H
#define RETICK_SUITE_PAST_KNOWN_H

#include "savediff/savediff.h"
#include "suite/known.h"

// Makes and diagnoses a run. While it ends in a known desync, makes it again with that field left
// out of comparisons, and adds what it then finds. Warns if there is no way past a known finding.
// `known` may be NULL. Sets *error as the attempt does.
void play_past_known(const known_list *known, run_attempt *attempt, void *context,
                     const run_options *options, outcome *result, char **error);

#endif
