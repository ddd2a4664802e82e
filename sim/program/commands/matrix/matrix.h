// Runs a whole matrix: builds, matches, comparisons, and what is stored and printed of them.
#ifndef RETICK_COMMANDS_MATRIX_MATRIX_H
#define RETICK_COMMANDS_MATRIX_MATRIX_H

#include "cli/arguments.h"
#include "matrix/setup.h"

typedef struct matrix_request {
    const arguments *given;
    matrix_setup setup;
    ARRAY_OF(const target *) targets; // except the baseline
    file_list traces;                 // none: bots play
    file_list results;                // brought back from devices; there are no targets then
    const char *program;              // that made those; or NULL
    const char *export;               // a folder; or NULL
    bool fails_on_skip;
    word_list repeat; // the command's start, with the game's sources and without targets or flags
} matrix_request;

// Sets the game's name and kind. Returns the exit status.
int matrix_run(matrix_request *request);

#endif
