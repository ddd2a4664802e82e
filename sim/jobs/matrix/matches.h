// The tasks that load the game into the harness. Call them in a worker.
#ifndef RETICK_MATRIX_MATCHES_H
#define RETICK_MATRIX_MATCHES_H

#include "matrix/setup.h"
#include "matrix/task.h"

// Builds the game for the harness, and sets the task's `name` and `is_adapter`.
void matrix_load_game(const matrix_setup *setup, task_result *task);
// Makes match `number` from a trace or, if that is NULL, by letting bots play. Checks that it
// passes on this platform alone and that the baseline repeats it. Sets the task's `seed`.
void matrix_make_match(const matrix_setup *setup, uint64_t number, const char *trace,
                       task_result *task);
// Returns "matrix GAME", for the caller to free.
char *matrix_scenario_name(const matrix_game *game);

#endif
