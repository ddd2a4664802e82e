// What people see: verdicts on standard output; errors and the progress line on standard error.
#ifndef RETICK_CLI_CONSOLE_H
#define RETICK_CLI_CONSOLE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

// Prints "retick: MESSAGE" on standard error.
void console_complain(const char *message);

typedef enum verdict {
    VERDICT_OK,
    VERDICT_FAIL,
    VERDICT_KNOWN,
    VERDICT_ERROR,
    VERDICT_WARNING,
} verdict;

// Prints a line such as "FAIL  steering under loss  seed 7", in colour on a terminal.
__attribute__((format(printf, 3, 4))) void console_verdict(FILE *out, verdict kind,
                                                           const char *format, ...);

// Redraws the progress line, if standard error is a terminal. The functions above erase it.
void console_show_progress(uint64_t done, uint64_t total, uint64_t failed);
// The same for any short line. console_is_live returns whether such lines are shown.
void console_show_status(const char *line);
bool console_is_live(void);
void console_erase_progress(void);

#endif
