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
    bool stores_runs;          // whether it always stores runs in the database in --out
    // Returns the exit status. With --json it prints one document, whatever happens.
    int (*run)(const arguments *given);
} command;

// Reports why a command can't start, on the console and in the files for CI. Frees `message` and
// returns EXIT_BAD_INPUT.
int command_refuse(const arguments *given, char *message);

#endif
