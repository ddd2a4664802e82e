// The commands. To add one, define it in a file of its own, declare it here and list it in main.c.
#ifndef RETICK_COMMANDS_COMMANDS_H
#define RETICK_COMMANDS_COMMANDS_H

#include "cli/command.h"

extern const command run_command, check_command, fuzz_command, replay_command, diff_command,
    import_command, shrink_command, matrix_command, play_command, key_command, ticket_command,
    report_command, merge_command, list_command, init_command, generate_command;

#endif
