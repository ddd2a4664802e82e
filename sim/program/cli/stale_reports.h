// Prevents an earlier command's results from being mistaken for those of one that couldn't start.
#ifndef RETICK_CLI_STALE_REPORTS_H
#define RETICK_CLI_STALE_REPORTS_H

#include "cli/arguments.h"

// Neither function reports errors, because the command is already failing or will hit the same
// error later.

// Empties an earlier JUnit file, in case the command is killed before it writes its own.
void stale_reports_clear(const arguments *given);
// Writes why the command was refused to the JUnit file and the summary, and notes the refusal in
// the database if there is one.
void stale_reports_replace(const arguments *given, const char *reason);

#endif
