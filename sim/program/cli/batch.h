// Derives from a command line which job an invocation belongs to, and which variant of a run it
// makes.
#ifndef RETICK_CLI_BATCH_H
#define RETICK_CLI_BATCH_H

#include "cli/arguments.h"
#include "script/script.h"

// The options that change what a run does, as a shell would take them. The caller frees it.
char *batch_variant(const arguments *given);
// Equal among the shards of one job, wherever their files lie. `scenarios` may be NULL.
uint64_t batch_id(const arguments *given, const scenario_list *scenarios);

#endif
