// Builds command lines for people to paste into a shell.
#ifndef RETICK_BASE_SHELL_H
#define RETICK_BASE_SHELL_H

#include "base/string_list.h"

// All zero is empty.
typedef string_list shell_command;

__attribute__((format(printf, 2, 3))) void shell_add(shell_command *words, const char *format, ...);
// Takes over `value`.
void shell_add_option(shell_command *words, const char *option, char *value);
// Adds a path so that it can't be mistaken for an option.
void shell_add_path(shell_command *words, const char *path);
// Empties `words` into one line of printable text, which the caller frees.
char *shell_finish(shell_command *words);
// The line that replays a trace, which the caller frees.
char *shell_replay(const char *program, const char *trace);

#endif
