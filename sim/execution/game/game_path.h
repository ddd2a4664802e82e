// Finds a game's shared object from its name or path.
#ifndef RETICK_GAME_GAME_PATH_H
#define RETICK_GAME_GAME_PATH_H

#include "model/options.h"

// Finds the shared object for a game. Text with a slash or ending in ".so" is a path, which is
// relative to the folder of the file `named_in`, or to the working folder if that is NULL. Other
// text is a name: NAME.so in a folder of $RETICK_GAME_PATH, in build/games, or of the bundled
// games. Returns an absolute path, or NULL with *error set. The caller frees either.
char *game_resolve(const char *game, const char *named_in, char **error);

// The game's name or its file's, without the folder and ".so". The caller frees it.
char *game_short_name(const char *game);

// As game_resolve, for the game that a run of a scenario uses: options->game if set, else the
// scenario's own, which may be NULL.
char *game_resolve_for_run(const run_options *options, const char *scenario_game,
                           const char *scenario_file, char **error);

#endif
