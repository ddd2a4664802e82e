// Shrinks a trace on behalf of a command, and stores the scenario with the results.
#ifndef RETICK_CLI_SHRINK_AND_STORE_H
#define RETICK_CLI_SHRINK_AND_STORE_H

#include "base/discover.h"
#include "base/pool.h"
#include "cli/arguments.h"
#include "shrink/shrink_trace.h"

// Takes --game, --write, --out and --timeout from the command line. The caller clears the result.
shrunk_trace shrink_and_store(const arguments *given, const char *trace_path, size_t workers,
                              uint64_t budget_us);
// Shrinks several traces in parallel, for about `budget_us` in total, and sets *count to the number
// of scenarios written. The caller must not have the database open.
pool_end shrink_and_store_all(const arguments *given, const file_list *traces, uint64_t budget_us,
                              size_t *count);

#endif
