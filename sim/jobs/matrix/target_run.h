// The tasks that build and run replayers. Call them in a worker.
#ifndef RETICK_MATRIX_TARGET_RUN_H
#define RETICK_MATRIX_TARGET_RUN_H

#include "matrix/setup.h"
#include "matrix/task.h"

// Builds a replayer, and sets the task's `name` to that of the toolchain.
void matrix_build_target(const matrix_setup *setup, const target *platform, task_result *task);
// Adds the baseline's hashes to the match in the file `steps`, and checks that a second run
// computes the same ones.
void matrix_run_baseline(const matrix_setup *setup, uint64_t number, const char *steps,
                         task_result *task);
// Plays a match on a target, and compares the result with the baseline's.
void matrix_play_match(const matrix_setup *setup, uint64_t number, const target *platform,
                       task_result *task);
// Compares a result from a device with the baseline, and sets the task's `name` and `seed`.
// `program` may be NULL.
void matrix_compare_result(const matrix_setup *setup, uint64_t number, const char *path,
                           const char *program, task_result *task);

#endif
