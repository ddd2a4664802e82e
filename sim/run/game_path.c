// Turns a game's name or path into the shared object to load.
#include "run/memory.h"
#include "run/options.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

char *game_resolve(const char *game, const char *named_in, char **error) {
    size_t length = strlen(game);
    int is_path = strchr(game, '/') || (length > 3 && strcmp(game + length - 3, ".so") == 0);
    char *base = !is_path                     ? must_have(realpath("/proc/self/exe", NULL))
                 : named_in && game[0] != '/' ? must_copy(named_in)
                                              : NULL;
    char *path = !base     ? must_copy(game)
                 : is_path ? must_format("%s/%s", dirname(base), game)
                           : must_format("%s/games/%s.so", dirname(base), game);
    char *found = realpath(path, NULL);
    if (!found) {
        *error = must_format("can't open the game %s: %s", path, strerror(errno));
    }
    free(base);
    free(path);
    return found;
}

char *game_resolve_for_run(const run_options *options, const char *scenario_game,
                           const char *scenario_file, char **error) {
    if (options->game) {
        return game_resolve(options->game, NULL, error);
    }
    if (!scenario_game) {
        *error = must_copy("the scenario names no game: add game = \"NAME\" to it, or pass --game");
        return NULL;
    }
    return game_resolve(scenario_game, scenario_file, error);
}
