// The options that narrow a hunt, which `retick fuzz` takes too.
#ifndef RETICK_COMMANDS_CHECK_COMMAND_H
#define RETICK_COMMANDS_CHECK_COMMAND_H

#include "base/shell.h"
#include "cli/arguments.h"
#include "generate/run_profile.h"

// Returns NULL, or what is wrong for the caller to free.
char *check_read_limits(const arguments *given, run_limits *limits);
// Adds them to a command that repeats a run.
void check_add_limits(const arguments *given, shell_command *words);

#endif
