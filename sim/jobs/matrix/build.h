// Builds a game for the harness, and with the replayer for each target.
#ifndef RETICK_MATRIX_BUILD_H
#define RETICK_MATRIX_BUILD_H

#include "base/discover.h"
#include "matrix/targets.h"

// It owns all its text. Paths are absolute.
typedef struct matrix_game {
    word_list sources, flags;
    bool has_cxx;
    char *own_sources; // Retick's
    char *replayer;    // the folder of its sources
    file_list runtime; // what goes into a replayer, headers too
    char *cache;       // runtimes, and what targets keep between runs
    char *folder;      // this game's builds and results
    char *module;      // the shared object that the harness loads
    char *name;        // once that has been loaded, like the next
    bool is_adapter;
} matrix_game;

// All of these return NULL, or what went wrong for the caller to free.

// For a game that has its sources and flags. Makes the folders in `out`, and sets the other paths.
char *matrix_game_prepare(matrix_game *game, const char *out);
void matrix_game_clear(matrix_game *game);
char *build_module(const matrix_game *game);
char *build_replayer(const matrix_game *game, const target *platform);
// Builds and runs a trivial program. If that fails, says what to install.
char *build_probe(const matrix_game *game, const target *platform);
// Writes the replayer's sources into a folder that is new or empty.
char *build_export(const matrix_game *game, const char *folder);
// Makes the folders that lead to `to`.
char *copy_file(const char *from, const char *to);

// The caller frees these.
char *build_program_path(const matrix_game *game, const target *platform);
// The compiler's version and the flags that it gets beside the user's. NULL if it doesn't start.
char *build_describe(const matrix_game *game, const target *platform);

// Whether the file is C or C++, by its name.
bool is_source(const char *path, bool *is_cxx);

#endif
