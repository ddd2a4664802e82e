// Copies files so that a merge can be repeated, or cut off, at any point.
#include "merge/files.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/json.h"
#include "base/memory.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef enum target_state {
    TARGET_MISSING,
    TARGET_IDENTICAL,
    TARGET_DIFFERENT,
} target_state;

static target_state compare_target(const char *path, rtk_bytes bytes) {
    if (access(path, F_OK) != 0) {
        return TARGET_MISSING;
    }
    rtk_bytes there;
    char *error = read_whole_file(path, &there);
    bool same =
        !error && there.size == bytes.size && memcmp(there.data, bytes.data, bytes.size) == 0;
    free(error);
    free((void *)there.data);
    return same ? TARGET_IDENTICAL : TARGET_DIFFERENT;
}

// A shrunk scenario names its game from its own folder. If that path leads to the game from the old
// folder and not from the new one, it is made absolute.
static void fix_game_path(rtk_bytes *script, const char *from, const char *to) {
    const char *text = (const char *)script->data, *start = strstr(text, "game = \".");
    if (!start) {
        return;
    }
    start = strchr(start, '.');
    int length = (int)strcspn(start, "\"\\");
    char *old_way = must_format("%s/%.*s", from, length, start);
    char *new_way = must_format("%s/%.*s", to, length, start);
    char *game = realpath(old_way, NULL);
    if (game && start[length] == '"' && !strpbrk(game, "\"\\\r\n") && access(new_way, F_OK) != 0) {
        char *fixed = must_format("%.*s%s%s", (int)(start - text), text, game, start + length);
        free((void *)script->data);
        *script = (rtk_bytes){(const uint8_t *)fixed, strlen(fixed)};
    }
    free(game);
    free(new_way);
    free(old_way);
}

static char *copy_file(const char *from, const char *to, const char *name, json_t *moved) {
    char *source = must_format("%s/%s", from, name), *path = must_format("%s/%s", to, name);
    const char *suffix = strrchr(name, '.');
    rtk_bytes bytes;
    char *error = read_whole_file(source, &bytes);
    error = error ? error : make_parent_folders(path);
    if (!error && strcmp(suffix, ".lua") == 0) {
        fix_game_path(&bytes, from, to);
    }
    if (!error && compare_target(path, bytes) == TARGET_DIFFERENT) {
        free(path);
        path = must_format("%s/%.*s-%016llx%s", to, (int)(suffix - name), name,
                           (unsigned long long)digest_bytes(0, bytes.data, bytes.size), suffix);
    }
    if (!error && compare_target(path, bytes) != TARGET_IDENTICAL) {
        error = save_whole_file(path, bytes);
    }
    json_t *key = json_text(name);
    json_object_set_new(moved, json_string_value(key), json_text(path));
    json_decref(key);
    free((void *)bytes.data);
    free(path);
    free(source);
    return error;
}

static char *copy_folder(const char *from, const char *to, const char *suffix, json_t *moved) {
    struct dirent **entries;
    int count = scandir(from, &entries, NULL, alphasort);
    if (count < 0) {
        return errno == ENOENT ? NULL : must_format("can't read %s: %s", from, strerror(errno));
    }
    char *error = NULL;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name, *dot = strrchr(name, '.');
        if (!error && dot && strcmp(dot, suffix) == 0) {
            error = copy_file(from, to, name, moved);
        }
        free(entries[i]);
    }
    free(entries);
    return error;
}

char *merge_files(const char *database, const char *out, json_t *moved) {
    static const char *const kinds[][2] = {{"traces", ".rtk"}, {"scenarios", ".lua"}};
    char *path = must_copy(database);
    const char *folder = dirname(path), *slash = out[strlen(out) - 1] == '/' ? "" : "/";
    char *error = NULL;
    for (size_t i = 0; !error && i < sizeof kinds / sizeof *kinds; i++) {
        char *from = must_format("%s/%s", folder, kinds[i][0]);
        char *to = must_format("%s%s%s", out, slash, kinds[i][0]);
        error = copy_folder(from, to, kinds[i][1], moved);
        free(from);
        free(to);
    }
    free(path);
    return error;
}
