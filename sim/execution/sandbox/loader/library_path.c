// Finds a library that a game links, in the places where the system's loader would look.
#include "sandbox/loader/steps.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Folders may hold libraries of the same name for other processors.
static bool is_native(const char *path) {
    Elf64_Ehdr header = {0};
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        return false;
    }
    ssize_t size = read(file, &header, sizeof header);
    close(file);
    return size == sizeof header && header.e_ident[EI_CLASS] == ELFCLASS64 &&
           header.e_machine == EM_X86_64;
}

static char *in_folder(const char *folder, const char *name, const module *origin) {
    int origin_length = 0;
    static const char *const spellings[] = {"$ORIGIN", "${ORIGIN}"};
    for (size_t i = 0; i < 2; i++) {
        if (strncmp(folder, spellings[i], strlen(spellings[i])) == 0) {
            folder += strlen(spellings[i]);
            origin_length = (int)(origin->name - origin->path);
        }
    }
    char *path = must_format("%.*s%s/%s", origin_length, origin->path, folder, name);
    if (!is_native(path)) {
        free(path);
        return NULL;
    }
    return path;
}

static char *in_folders(const char *list, const char *name, const module *origin) {
    char *folders = must_copy(list ? list : "");
    char *path = NULL, *rest = NULL;
    for (char *folder = strtok_r(folders, ":", &rest); folder && !path;
         folder = strtok_r(NULL, ":", &rest)) {
        path = in_folder(folder, name, origin);
    }
    free(folders);
    return path;
}

// The cache's strings include the full path of every library, each ended by a zero.
static char *in_loader_cache(const char *name) {
    FILE *cache = fopen("/etc/ld.so.cache", "re");
    if (!cache) {
        return NULL;
    }
    char *text = NULL, *path = NULL;
    size_t capacity = 0;
    while (!path && getdelim(&text, &capacity, '\0', cache) > 0) {
        if (text[0] == '/' && strcmp(basename(text), name) == 0 && !strstr(text, "glibc-hwcaps") &&
            is_native(text)) {
            path = strdup(text);
        }
    }
    free(text);
    fclose(cache);
    return path;
}

static const char *search_list(const module *from, int64_t tag) {
    uint64_t offset = module_dynamic(from, tag);
    return offset ? module_string(from, offset) : NULL;
}

char *find_library(const char *name, const module *user, const module *game) {
    if (strchr(name, '/') && is_native(name)) {
        return strdup(name);
    }
    name = basename(name);
    char *path = in_folders(search_list(user, DT_RPATH), name, user);
    path = path ? path : in_folders(search_list(game, DT_RPATH), name, game);
    path = path ? path : in_folders(getenv("LD_LIBRARY_PATH"), name, game);
    path = path ? path : in_folders(search_list(user, DT_RUNPATH), name, user);
    path = path ? path : in_loader_cache(name);
    // Beside the game is the one place that the system's loader wouldn't try.
    return path ? path
                : in_folders("/usr/lib/x86_64-linux-gnu:/usr/lib64:/usr/lib:$ORIGIN", name, game);
}
