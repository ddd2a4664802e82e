// The platforms of a matrix: how to build for each, and how to run what was built.
#ifndef RETICK_MATRIX_TARGETS_H
#define RETICK_MATRIX_TARGETS_H

#include "base/process.h"

// The keys of a targets file, which docs/comparing-platforms.md explains.
#define TARGET_KEYS(X)                                                                             \
    X(cc)                                                                                          \
    X(cxx)                                                                                         \
    X(flags)                                                                                       \
    X(float_flags)                                                                                 \
    X(link_flags)                                                                                  \
    X(suffix)                                                                                      \
    X(run)                                                                                         \
    X(environment)                                                                                 \
    X(finish)                                                                                      \
    X(packages)                                                                                    \
    X(cxx_packages)                                                                                \
    X(needs)

typedef struct target {
    char *name;
#define X(key) word_list key;
    TARGET_KEYS(X)
#undef X
} target;

typedef ARRAY_OF(target) target_list;

// What {replayer} and {cache} stand for.
typedef struct target_folders {
    const char *replayer, *cache;
} target_folders;

// Adds a file's targets, and changes those whose names it repeats. Returns NULL, or the mistake
// with its line, for the caller to free.
char *targets_read(target_list *targets, const char *path, target_folders folders);
// In any letter case. NULL, with *error set for the caller to free, if there is none.
const target *targets_find(const target_list *targets, const char *name, char **error);
void target_clear(target *platform);
void targets_clear(target_list *targets);

#endif
