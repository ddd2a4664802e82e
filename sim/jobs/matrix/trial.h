// What record.c needs of trial.c.
#ifndef RETICK_MATRIX_TRIAL_H
#define RETICK_MATRIX_TRIAL_H

#include "matrix/jobs.h"

// A file of match `number`, in a folder that this makes. The caller frees it.
char *trial_path(const matrix_game *game, uint64_t number, const char *name);
// Gives these steps the baseline's hashes, and sees whether a second run gets the same.
void trial_baseline(const matrix_setup *setup, uint64_t number, const char *steps, piece *made);

#endif
