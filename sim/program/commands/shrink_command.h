// The work of `retick shrink`, for other commands.
#ifndef RETICK_COMMANDS_SHRINK_COMMAND_H
#define RETICK_COMMANDS_SHRINK_COMMAND_H

#include "cli/arguments.h"

// The caller frees the text.
typedef struct shrunk_trace {
    char *path; // of the scenario, which is stored too; NULL if none was written
    size_t actions;
    char *error;
    int signal; // that interrupted it; the caller should raise it
} shrunk_trace;

// Shrinks the trace that is the first path, and prints nothing.
shrunk_trace shrink_trace(const arguments *given);

#endif
