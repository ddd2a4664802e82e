// Compares what two replayers computed for one match.
#ifndef RETICK_MATRIX_COMPARE_H
#define RETICK_MATRIX_COMPARE_H

#include "matrix/build.h"
#include "replay/saved_run.h"

typedef struct compared_result {
    const char *name;
    const saved_run *run;
    const char *program; // that made it; or NULL
} compared_result;

// Whether the replayer computed a hash that differs from the match's. If so, compare it with the
// baseline's replay of this same result, since only that has checkpoints for the tick.
bool compare_has_diverged(const saved_run *run);
// Adds the first difference to *result, as a finding without a cause or a trace, and sets its
// ticks and digest. Returns NULL, or why the two can't be compared, for the caller to free.
char *compare_results(const matrix_game *game, const compared_result given[2], outcome *result);

#endif
