// The scenarios that a command line selects.
#ifndef RETICK_CLI_SUITE_H
#define RETICK_CLI_SUITE_H

#include "cli/arguments.h"
#include "script/script.h"

// Fills the empty *selected, which the caller clears, in the order of the files and of the
// scenarios in them. Returns NULL, or an error for the caller to free. Selecting nothing is one.
char *suite_select(const arguments *given, scenario_list *selected);

// How long a worker may go without a heartbeat: long enough for the timeout of a call into the
// game, which says where it hung, to strike first.
uint64_t suite_silence_limit_us(const arguments *given);

#endif
