// The pieces of work in a matrix. Each runs in a worker process, and fills in a `piece`.
#ifndef RETICK_MATRIX_JOBS_H
#define RETICK_MATRIX_JOBS_H

#include "cli/arguments.h"
#include "generate/run_profile.h"
#include "matrix/build.h"
#include "model/outcome.h"

// It owns its text. All zero is a success.
typedef struct piece {
    outcome result;
    char *error;
    char *skipped; // why
    char *name;    // of the game, of a toolchain or of a device
    uint64_t seed;
    bool is_adapter;
} piece;

typedef struct matrix_setup {
    const arguments *given;
    matrix_game game;
    const target *baseline;
    run_limits limits;
} matrix_setup;

// Builds the game for the harness, and gives its name and kind.
void job_load_game(const matrix_setup *setup, piece *made);
// Builds a replayer, and names the toolchain.
void job_build(const matrix_setup *setup, const target *platform, piece *made);
// Makes match `number` from a trace or, for NULL, lets bots play it. Checks that it passes on this
// platform alone, and that the baseline repeats it. Gives its seed.
void job_make_match(const matrix_setup *setup, uint64_t number, const char *trace, piece *made);
// Plays a match on a target, and compares that with the baseline.
void job_play(const matrix_setup *setup, uint64_t number, const target *platform, piece *made);
// Compares a result that was brought back, and gives its device and seed. `program` may be NULL.
void job_compare_result(const matrix_setup *setup, uint64_t number, const char *path,
                        const char *program, piece *made);

// The match with the baseline's hashes. The caller frees it.
char *job_match_path(const matrix_game *game, uint64_t number);
// "matrix GAME". The caller frees it.
char *job_scenario(const matrix_game *game);

#endif
