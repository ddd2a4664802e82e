// The work on traces that a report needs, each in a worker: shrinking them, and their timelines.
#ifndef RETICK_COMMANDS_REPORT_TRACES_H
#define RETICK_COMMANDS_REPORT_TRACES_H

#include "base/pool.h"
#include "cli/arguments.h"

#include <jansson.h>

// Shrinks the page's findings that have no scenario yet, for about so long in all. The database,
// which gets the scenarios, must be closed. Sets *count to how many it got.
pool_end traces_shrink(const arguments *given, const json_t *page, uint64_t time_us, size_t *count);

// Adds timelines to the page for as long as it has room: first those of the traces on the command
// line, then those of findings, and then those of recorded runs.
pool_end traces_add_timelines(const arguments *given, json_t *page, bool loads_games);

#endif
