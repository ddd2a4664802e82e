// Adds the options that affect a run to a command line that repeats that run.
#ifndef RETICK_CLI_REPEAT_H
#define RETICK_CLI_REPEAT_H

#include "base/shell.h"
#include "cli/arguments.h"

// Adds --game, --set, --ignore, --known and --timeout, if they were given.
void repeat_add_run_options(const arguments *given, shell_command *words);
// Adds --players, --ticks and --faults, if they were given.
void repeat_add_limits(const arguments *given, shell_command *words);

#endif
