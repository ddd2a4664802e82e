// Lists the runtime's sources, lays out a game's build folders, and exports the replayer.
#include "matrix/game_files.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/own_files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool has_extension(const char *path, const char *list) {
    const char *dot = strrchr(path, '.');
    char *wanted = must_format(" %s ", dot ? dot + 1 : "");
    bool listed = strstr(list, wanted) != NULL;
    free(wanted);
    return listed;
}

bool is_source(const char *path, bool *is_cxx) {
    *is_cxx = has_extension(path, " cc cpp cxx c++ C CPP ");
    return *is_cxx || has_extension(path, " c ");
}

char *copy_file(const char *from, const char *to) {
    rtk_bytes bytes;
    char *error = read_whole_file(from, &bytes);
    error = error ? error : make_parent_folders(to);
    error = error ? error : save_whole_file(to, bytes);
    free((void *)bytes.data);
    return error;
}

static char *list_runtime(matrix_game *game) {
    static const char *const parts[] = {"core/include", "core/world",   "core/match",
                                        "core/net",     "core/local",   "core/machine",
                                        "core/trace",   "core/replayer"};
    char *error = NULL;
    for (size_t i = 0; !error && i < RTK_COUNT_(parts); i++) {
        const char *folder = must_format("%s/%s", game->own_sources, parts[i]);
        const text_list folders = {&folder, 1, 1};
        error = discover_files(&folders, ".h", &game->runtime);
        error = error ? error : discover_files(&folders, ".c", &game->runtime);
        free((char *)folder);
    }
    size_t kept = 0;
    for (size_t i = 0; i < game->runtime.count; i++) {
        char *file = game->runtime.items[i];
        if (strstr(file, "/core/replayer/probe.c")) {
            free(file);
        } else {
            game->runtime.items[kept++] = file;
        }
    }
    game->runtime.count = kept;
    return error;
}

// The header gets a folder of its own, so that a cross compiler sees no other header of this
// system.
static char *copy_xxhash(const char *folder) {
    char *path = must_format("%s/xxhash/xxhash.h", folder);
    char *problem = copy_file(XXHASH_HEADER, path);
    char *error = problem && access(XXHASH_HEADER, F_OK) != 0
                      ? must_format("%s: install libxxhash-dev", problem)
                      : must_copy(problem);
    free(problem);
    free(path);
    return error;
}

char *matrix_game_prepare(matrix_game *game, const char *out) {
    game->own_sources = own_folder(OWN_SOURCES);
    game->replayer = must_format("%s/core/replayer", game->own_sources);
    char *cache = must_format("%s/matrix/", out);
    char *error = make_parent_folders(cache);
    game->cache = error ? NULL : must_have(realpath(cache, NULL));
    free(cache);
    if (error) {
        return error;
    }
    uint64_t digest = 0;
    for (size_t i = 0; i < game->sources.count + game->flags.count; i++) {
        size_t count = game->sources.count;
        digest =
            digest_text(digest, i < count ? game->sources.items[i] : game->flags.items[i - count]);
    }
    const char *first = basename(game->sources.items[0]);
    int stem_bytes = (int)(strrchr(first, '.') - first);
    game->folder = must_format("%s/games/%.*s-%06x", game->cache, stem_bytes, first,
                               (unsigned)(digest & 0xffffff));
    game->module = must_format("%s/%.*s.so", game->folder, stem_bytes, first);
    error = make_parent_folders(game->module);
    error = error ? error : list_runtime(game);
    return error ? error : copy_xxhash(game->cache);
}

void matrix_game_clear(matrix_game *game) {
    string_list_clear(&game->sources);
    string_list_clear(&game->flags);
    for (size_t i = 0; i < game->runtime.count; i++) {
        free(game->runtime.items[i]);
    }
    void *owned[] = {game->runtime.items, game->own_sources, game->replayer, game->cache,
                     game->folder,        game->module,      game->name};
    for (size_t i = 0; i < RTK_COUNT_(owned); i++) {
        free(owned[i]);
    }
}

bool matrix_is_unused_entry(const matrix_game *game, const char *file) {
    return strcmp(basename(file), game->is_adapter ? "entry_ecs.c" : "entry_adapter.c") == 0;
}

char *matrix_export_sources(const matrix_game *game, const char *folder) {
    char *error = copy_xxhash(folder);
    for (size_t i = 0; !error && i < game->runtime.count; i++) {
        const char *file = game->runtime.items[i];
        char *to = strncmp(file, game->replayer, strlen(game->replayer)) == 0
                       ? must_format("%s/replayer/%s", folder, basename(file))
                       : must_format("%s%s", folder, file + strlen(game->own_sources));
        error = matrix_is_unused_entry(game, file) ? NULL : copy_file(file, to);
        free(to);
    }
    static const char *const guides[] = {"Makefile", "README.md"};
    for (size_t i = 0; !error && i < RTK_COUNT_(guides); i++) {
        char *from = must_format("%s/%s", game->replayer, guides[i]);
        char *to = must_format("%s/%s", folder, guides[i]);
        error = copy_file(from, to);
        free(from);
        free(to);
    }
    return error;
}

char *matrix_file_path(const matrix_game *game, uint64_t number, const char *name) {
    char *path = must_format("%s/matches/%" PRIu64 "/%s.rtk", game->folder, number + 1, name);
    free(make_parent_folders(path)); // if that fails, so does the writing
    return path;
}

char *matrix_match_path(const matrix_game *game, uint64_t number) {
    return matrix_file_path(game, number, "match");
}
