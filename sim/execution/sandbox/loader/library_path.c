// Finds a library that a game links or opens, in the places where the system's loader would look.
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

// Frees the path, and returns its full form if it is that of a library.
static char *if_native(const sandbox_image *image, char *path) {
    char *real = image->files.real_path(path);
    char *full = real && is_native(real) ? image->files.full_path(path) : NULL;
    free(real);
    free(path);
    return full;
}

static char *expand_origin(const char *path, const module *origin) {
    static const char *const spellings[] = {"$ORIGIN", "${ORIGIN}"};
    for (size_t i = 0; i < 2; i++) {
        if (strncmp(path, spellings[i], strlen(spellings[i])) == 0) {
            return must_format("%.*s%s", (int)(origin->name - origin->path), origin->path,
                               path + strlen(spellings[i]));
        }
    }
    return must_copy(path);
}

static char *in_folder(const sandbox_image *image, const char *folder, const char *name,
                       const module *origin) {
    char *expanded = expand_origin(folder, origin), *path = must_format("%s/%s", expanded, name);
    free(expanded);
    return if_native(image, path);
}

static char *in_folders(const sandbox_image *image, const char *list, const char *name,
                        const module *origin) {
    char *folders = must_copy(list ? list : "");
    char *path = NULL, *rest = NULL;
    for (char *folder = strtok_r(folders, ":", &rest); folder && !path;
         folder = strtok_r(NULL, ":", &rest)) {
        path = in_folder(image, folder, name, origin);
    }
    free(folders);
    return path;
}

// The cache's strings include the full path of every library, each ended by a zero.
static char *in_loader_cache(const sandbox_image *image, const char *name) {
    FILE *cache = fopen("/etc/ld.so.cache", "re");
    if (!cache) {
        return NULL;
    }
    char *text = NULL, *path = NULL;
    size_t capacity = 0;
    while (!path && getdelim(&text, &capacity, '\0', cache) > 0) {
        if (text[0] == '/' && strcmp(basename(text), name) == 0 && !strstr(text, "glibc-hwcaps")) {
            path = if_native(image, must_copy(text));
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

// The old kind of run path counts for all that a module loads, and for all that those load.
static char *in_inherited_paths(const sandbox_image *image, const char *name, const module *user) {
    char *path = NULL;
    for (const module *each = user; !path; each = image_module_at(image, each->loaded_by)) {
        path = search_list(each, DT_RUNPATH)
                   ? NULL
                   : in_folders(image, search_list(each, DT_RPATH), name, each);
        if (each == image->modules) {
            break;
        }
    }
    return path;
}

char *find_library(const sandbox_image *image, const char *name, const module *user) {
    if (strchr(name, '/')) {
        return if_native(image, expand_origin(name, user));
    }
    const char *run_path = search_list(user, DT_RUNPATH);
    char *path = run_path ? NULL : in_inherited_paths(image, name, user);
    path = path ? path : in_folders(image, getenv("LD_LIBRARY_PATH"), name, image->modules);
    path = path ? path : in_folders(image, run_path, name, user);
    path = path ? path : in_loader_cache(image, name);
    return path ? path
                : in_folders(image, "/usr/lib/x86_64-linux-gnu:/usr/lib64:/usr/lib", name, user);
}

// The system's loader wouldn't try the last three, which help with a game that has been moved.
char *find_linked_library(const sandbox_image *image, const char *name, const module *user) {
    const module *game = image->modules;
    char *path = find_library(image, name, user);
    path = path || name == basename(name) ? path : find_library(image, basename(name), user);
    path = path ? path : in_folders(image, search_list(game, DT_RPATH), basename(name), game);
    return path ? path : in_folders(image, "$ORIGIN", basename(name), game);
}
