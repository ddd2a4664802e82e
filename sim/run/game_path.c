// Turns a game's name or path into the shared object to load.
#include "run/memory.h"
#include "run/options.h"
#include "run/suggest.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define SUFFIX ".so"

static bool has_suffix(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, SUFFIX) == 0;
}

static int is_game(const struct dirent *entry) {
    return has_suffix(entry->d_name);
}

// `path` as seen from the folder that holds `file`.
static char *path_beside(const char *file, const char *path) {
    char *copy = must_copy(file);
    char *joined = must_format("%s/%s", dirname(copy), path);
    free(copy);
    return joined;
}

static char *unknown_game(const char *folder, const char *game) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_game, alphasort);
    ARRAY_OF(const char *) names = {0};
    for (int i = 0; i < count; i++) {
        *strrchr(entries[i]->d_name, '.') = '\0';
        *ARRAY_PUSH(&names) = entries[i]->d_name;
    }
    char *suggestion = suggest_name("bundled game", game, names.items, names.count);
    char *message = must_format("%s (give a game of your own as a path, like ./%s" SUFFIX ")",
                                suggestion, game);
    for (int i = 0; i < count; i++) {
        free(entries[i]);
    }
    free(entries);
    free(names.items);
    free(suggestion);
    return message;
}

static char *resolve_bundled(const char *game, char **error) {
    char *program = realpath("/proc/self/exe", NULL);
    if (!program) {
        *error = must_format("can't find the bundled games: /proc/self/exe: %s", strerror(errno));
        return NULL;
    }
    char *folder = path_beside(program, "games");
    char *path = must_format("%s/%s" SUFFIX, folder, game);
    char *found = realpath(path, NULL);
    if (!found) {
        *error = unknown_game(folder, game);
    }
    free(path);
    free(folder);
    free(program);
    return found;
}

char *game_resolve(const char *game, const char *named_in, char **error) {
    if (!strchr(game, '/') && !has_suffix(game)) {
        return resolve_bundled(game, error);
    }
    char *path = named_in && game[0] != '/' ? path_beside(named_in, game) : must_copy(game);
    char *found = realpath(path, NULL);
    if (!found) {
        *error = must_format("can't open the game %s: %s", path, strerror(errno));
    }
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

char *game_short_name(const char *game) {
    const char *slash = strrchr(game, '/');
    const char *name = slash ? slash + 1 : game;
    size_t length = strlen(name);
    bool has_suffix = length > 3 && strcmp(name + length - 3, ".so") == 0;
    return must_have(strndup(name, length - (has_suffix ? 3 : 0)));
}
