// What retick replay does with one trace.
#ifndef RETICK_COMMANDS_REPLAY_JOB_H
#define RETICK_COMMANDS_REPLAY_JOB_H

#include "cli/arguments.h"
#include "cli/json.h"
#include "model/outcome.h"

// Each returns NULL, or the bad input that stopped it, for the caller to free.

// Fills in the outcome, and the trace's entry for the JSON document.
char *replay_job(const arguments *given, const char *path, outcome *result, json_t *summary);
// Finds the failure, and plays up to it again in this process, for a debugger to stop it there.
char *replay_and_stop(const arguments *given, const char *path);
// Replaces this program by gdb running the above. It returns only if that fails.
char *replay_under_gdb(const arguments *given);

#endif
