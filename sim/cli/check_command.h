// The options that narrow a hunt, which `retick fuzz` takes too.
#ifndef RETICK_CLI_CHECK_COMMAND_H
#define RETICK_CLI_CHECK_COMMAND_H

#include "cli/arguments.h"
#include "cli/shell.h"
#include "search/setting.h"

// Returns NULL, or what is wrong for the caller to free.
char *check_read_limits(const arguments *given, hunt_limits *limits);
// Adds them to a command that repeats a run.
void check_add_limits(const arguments *given, shell_command *words);

#endif
