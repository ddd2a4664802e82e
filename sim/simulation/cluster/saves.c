// Keeps the matches that a run has saved, as a disk that all its machines share would.
#include "base/suggest.h"
#include "cluster/internal.h"

#include <stdlib.h>
#include <string.h>

static saved_match *find(const cluster *sim, const char *name) {
    for (size_t i = 0; i < sim->saves.count; i++) {
        if (strcmp(sim->saves.items[i].name, name) == 0) {
            return &sim->saves.items[i];
        }
    }
    return NULL;
}

void saves_add(cluster *sim, const char *name, byte_buffer bytes, uint64_t digest) {
    saved_match *save = find(sim, name);
    if (!save) {
        save = ARRAY_PUSH(&sim->saves);
        save->name = must_copy(name);
    }
    free(save->bytes.data);
    save->bytes = bytes;
    save->digest = digest;
}

const saved_match *saves_find(const cluster *sim, const char *name, char **error) {
    const saved_match *save = find(sim, name);
    if (!save) {
        ARRAY_OF(const char *) names = {0};
        for (size_t i = 0; i < sim->saves.count; i++) {
            *ARRAY_PUSH(&names) = sim->saves.items[i].name;
        }
        *error = suggest_name("saved match", name, names.items, names.count);
        free(names.items);
    }
    return save;
}

void saves_free(cluster *sim) {
    for (size_t i = 0; i < sim->saves.count; i++) {
        free(sim->saves.items[i].name);
        free(sim->saves.items[i].bytes.data);
    }
    free(sim->saves.items);
}
