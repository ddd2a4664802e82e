// Turns a game's name or path into the shared object to load.
#include "game/game_path.h"

#include "base/files.h"
#include "base/own_files.h"
#include "base/string_list.h"
#include "base/suggest.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define SUFFIX ".so"
#define PROJECT_GAMES "build/games" // where retick_add_game() puts them after "cmake -B build"

static bool has_suffix(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, SUFFIX) == 0;
}

static int is_game(const struct dirent *entry) {
    return has_suffix(entry->d_name);
}

// A user's game hides an installed sample of the same name. A program in a build tree takes the
// games that were built with it, though another build lies in build/.
static string_list game_folders(void) {
    string_list folders = {0};
    char *list = must_copy(getenv("RETICK_GAME_PATH"));
    for (char *rest = list, *folder; (folder = strsep(&rest, ":"));) {
        if (*folder) {
            *ARRAY_PUSH(&folders) = must_copy(folder);
        }
    }
    free(list);
    bool installed = own_files_are_installed();
    *ARRAY_PUSH(&folders) = installed ? must_copy(PROJECT_GAMES) : own_folder(OWN_GAMES);
    *ARRAY_PUSH(&folders) = installed ? own_folder(OWN_GAMES) : must_copy(PROJECT_GAMES);
    return folders;
}

static void add_games_in(const char *folder, string_list *names) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_game, alphasort);
    for (int i = 0; i < count; i++) {
        *ARRAY_PUSH(names) = game_short_name(entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
}

static char *unknown_game(const string_list *folders, const char *game) {
    string_list names = {0};
    for (size_t i = 0; i < folders->count; i++) {
        add_games_in(folders->items[i], &names);
    }
    char *suggestion = suggest_name("game", game, (const char **)names.items, names.count);
    char *message = must_format("%s (names are looked up in $RETICK_GAME_PATH, " PROJECT_GAMES
                                " and the bundled games; or give a path, like ./%s" SUFFIX ")",
                                suggestion, game);
    string_list_clear(&names);
    free(suggestion);
    return message;
}

static char *resolve_name(const char *game, char **error) {
    string_list folders = game_folders();
    char *found = NULL;
    for (size_t i = 0; i < folders.count && !found; i++) {
        char *path = must_format("%s/%s" SUFFIX, folders.items[i], game);
        found = realpath(path, NULL);
        free(path);
    }
    if (!found) {
        *error = unknown_game(&folders, game);
    }
    string_list_clear(&folders);
    return found;
}

char *game_resolve(const char *game, const char *named_in, char **error) {
    if (!strchr(game, '/') && !has_suffix(game)) {
        return resolve_name(game, error);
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
    bool is_file = has_suffix(name) && strcmp(name, SUFFIX) != 0;
    return must_have(strndup(name, strlen(name) - (is_file ? strlen(SUFFIX) : 0)));
}
