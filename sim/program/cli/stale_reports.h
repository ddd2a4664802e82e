// Keeps the results of an earlier command from passing for those of one that couldn't begin.
#ifndef RETICK_CLI_STALE_REPORTS_H
#define RETICK_CLI_STALE_REPORTS_H

#include "cli/arguments.h"

// Neither reports a failure of its own, as the command either fails already or will meet it again.

// Empties an earlier JUnit file, in case the command is killed before it writes its own.
void stale_reports_clear(const arguments *given);
// Writes why the command was refused to the JUnit file and the summary, and notes the refusal in
// the database if there is one.
void stale_reports_replace(const arguments *given, const char *reason);

#endif
