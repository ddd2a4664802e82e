// Builds a game for the harness, and with the replayer for each target.
#ifndef RETICK_MATRIX_BUILD_H
#define RETICK_MATRIX_BUILD_H

#include "matrix/game_files.h"
#include "matrix/targets.h"

// These three return NULL, or an error for the caller to free.

char *build_module(const matrix_game *game);
char *build_replayer(const matrix_game *game, const target *platform);
// Builds and runs a trivial program. If that fails, the error says what to install.
char *build_probe(const matrix_game *game, const target *platform);

// The caller frees the results of these two.

char *build_program_path(const matrix_game *game, const target *platform);
// Returns the compiler's version and the flags that it gets besides the user's, or NULL if it
// doesn't start.
char *build_describe(const matrix_game *game, const target *platform);

#endif
