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

// Whether the replayer met a hash that the match didn't have. The other side must then be the
// baseline's result of playing this very result, or else it lacks that tick's moments.
bool compare_has_diverged(const saved_run *run);
// Adds the first difference to *result, as a finding without a cause or a trace, and sets its
// ticks and digest. Returns NULL, or why the two can't be compared, for the caller to free.
char *compare_results(const matrix_game *game, const compared_result given[2], outcome *result);

#endif
