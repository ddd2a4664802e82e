// The exit statuses of the retick program.
#ifndef RETICK_CLI_EXIT_STATUS_H
#define RETICK_CLI_EXIT_STATUS_H

typedef enum exit_status {
    EXIT_NOTHING_FOUND = 0,
    EXIT_FINDING = 1,
    EXIT_BAD_INPUT = 2,
    EXIT_SIGNAL_BASE = 128, // plus the signal that interrupted the command, which main raises
} exit_status;

#endif
