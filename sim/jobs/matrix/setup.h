// What all tasks of one matrix have in common.
#ifndef RETICK_MATRIX_SETUP_H
#define RETICK_MATRIX_SETUP_H

#include "generate/run_profile.h"
#include "matrix/game_files.h"
#include "matrix/targets.h"
#include "model/options.h"

typedef struct matrix_setup {
    run_options options; // the seed is that of the first match
    run_limits limits;
    matrix_game game;
    const target *baseline;
} matrix_setup;

#endif
