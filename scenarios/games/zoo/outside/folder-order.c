// The game unpacks its mods into a folder, and then loads all that it finds there. The fault: it
// applies them in the order in which the folder lists them.
#define _POSIX_C_SOURCE 200809L
#include "level.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static void unpack_mods(void) {
    static const char *const paths[] = {"mods/ice", "mods/moss", "mods/rain", "mods/wind"};
    const char *home = getenv("HOME");
    if (!home || chdir(home) != 0) {
        abort();
    }
    mkdir("mods", 0777);
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        fclose(fopen(paths[i], "w"));
    }
}

static int by_name(const void *first, const void *second) {
    return strcmp(first, second);
}

static uint32_t level_seed(const rtk_setup *setup) {
    unpack_mods();
    char names[8][16];
    size_t count = 0;
    DIR *folder = opendir("mods");
    for (const struct dirent *entry; folder && count < 8 && (entry = readdir(folder));) {
        snprintf(names[count++], sizeof *names, "%.15s", entry->d_name);
    }
    if (folder) {
        closedir(folder);
    }
    if (!FAULTY) {
        qsort(names, count, sizeof *names, by_name);
    }
    uint32_t seed = 0;
    for (size_t i = 0; i < count; i++) {
        seed = seed * 31 + (uint8_t)names[i][0];
    }
    return seed;
}
