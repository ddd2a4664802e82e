// The description of a command, from which its parsing, help and completion are all derived.
#ifndef RETICK_CLI_COMMAND_H
#define RETICK_CLI_COMMAND_H

#include "cli/arguments.h"
#include "cli/exit_status.h"

typedef struct command {
    const char *name;
    const char *operands; // "[PATH...]"
    const char *summary;
    const char *details;
    unsigned option_groups;
    const option_row *options; // its own, ending with an empty row; or NULL
    bool stores_runs;          // always, in the database of --out
    // Returns the exit status. With --json it prints one document, whatever happens.
    int (*run)(const arguments *given);
} command;

// For a command that can't begin: reports `message`, also in the files for CI, frees it, and
// returns EXIT_BAD_INPUT.
int command_refuse(const arguments *given, char *message);

#endif
