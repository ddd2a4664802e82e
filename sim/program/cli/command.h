// What a command is. To add one, define it in a file of its own and list it in main.c.
#ifndef RETICK_CLI_COMMAND_H
#define RETICK_CLI_COMMAND_H

#include "cli/arguments.h"

typedef enum exit_status {
    EXIT_NOTHING_FOUND = 0,
    EXIT_FINDING = 1,
    EXIT_BAD_INPUT = 2,
    EXIT_SIGNAL_BASE = 128, // plus the signal that interrupted the command, which main raises
} exit_status;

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

extern const command run_command, check_command, shrink_command, list_command;
extern const command replay_command, diff_command, import_command;
extern const command play_command, fuzz_command, matrix_command, report_command, merge_command;
extern const command init_command, generate_command;
// In the order of the help, and ending with NULL.
extern const command *const commands[];

// For a command that can't begin: reports `message`, also in the files for CI, frees it, and
// returns EXIT_BAD_INPUT.
int command_refuse(const arguments *given, char *message);

#endif
