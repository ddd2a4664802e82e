// The files of a matrix: the game's sources, the runtime's, and where builds and matches go.
#ifndef RETICK_MATRIX_GAME_FILES_H
#define RETICK_MATRIX_GAME_FILES_H

#include "base/discover.h"
#include "base/process.h"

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
    char *name;        // set once the module has been loaded, as is the next field
    bool is_adapter;
} matrix_game;

// These three return NULL, or an error for the caller to free.

// Creates the folders in `out` and sets the other paths, for a game whose sources and flags are
// set.
char *matrix_game_prepare(matrix_game *game, const char *out);
// Writes the sources of the replayer and the runtime into a folder that is new or empty.
char *matrix_export_sources(const matrix_game *game, const char *folder);
// Also creates the folders that lead to `to`.
char *copy_file(const char *from, const char *to);

void matrix_game_clear(matrix_game *game);

// Returns the path of a file that belongs to match `number`, and creates its folder. The caller
// frees it.
char *matrix_file_path(const matrix_game *game, uint64_t number, const char *name);
// The same for the file that holds the match with the baseline's hashes.
char *matrix_match_path(const matrix_game *game, uint64_t number);

// Whether this source of the replayer is the entry point for the other kind of game.
bool matrix_is_unused_entry(const matrix_game *game, const char *file);
// Whether the text after the last dot is in a list such as " cc cpp ".
bool has_extension(const char *path, const char *list);
// Whether the file's name is that of a C or C++ source.
bool is_source(const char *path, bool *is_cxx);

#endif
