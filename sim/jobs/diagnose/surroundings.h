// What an experiment can do with a machine's listings, settings and files, and what it learns.
#ifndef RETICK_DIAGNOSE_SURROUNDINGS_H
#define RETICK_DIAGNOSE_SURROUNDINGS_H

#include "sandbox/surroundings.h"

enum {
    MAX_TRACKED_FILES = 16,
    FILE_PATH_BYTES = 512,
    USE_TEXT_BYTES = 160,
    USE_FRAMES = 4,
};

typedef struct file_set {
    char paths[MAX_TRACKED_FILES][FILE_PATH_BYTES];
    size_t count;
} file_set;

// All zero changes nothing.
typedef struct surroundings_setup {
    // Only the suspect's first calls of this aspect get its own results, and the rest get the
    // control's. The last of those first calls is described.
    bool limits_uses;
    sandbox_aspect aspect;
    uint64_t use_limit;

    const file_set *files;
    // Before each of its ticks, the suspect gets these files as the control had them. Without
    // this, the lines that write and read the first of them are found.
    bool restores_files;
} surroundings_setup;

typedef struct use_frame {
    char function[USE_TEXT_BYTES], location[USE_TEXT_BYTES];
} use_frame;

// A place in the game. Each part may be empty.
typedef struct use_place {
    char code[USE_TEXT_BYTES];    // the system or callback
    use_frame frames[USE_FRAMES]; // the game's own, innermost first
} use_place;

typedef struct surroundings_result {
    uint64_t use_count; // of that aspect
    char called[USE_TEXT_BYTES], subject[FILE_PATH_BYTES];
    use_place call;

    file_set reread; // the files that the two runs both changed and read
    use_place writer, reader;
} surroundings_result;

#endif
