// Finds the scenarios in files and folders, and selects some of them.
#ifndef RETICK_SUITE_SELECTION_H
#define RETICK_SUITE_SELECTION_H

#include "base/memory.h"
#include "script/script.h"

// A scenario must match at least one entry of each list that isn't empty.
typedef struct scenario_query {
    text_list paths; // if empty, the folder "scenarios"
    text_list tags, names, name_parts;
    size_t workers;
    uint64_t silence_limit_us;
} scenario_query;

// Fills the empty *selected, which the caller clears, in the order of the files and of the
// scenarios in them. Returns NULL, or an error for the caller to free. Selecting nothing is an
// error.
char *suite_select(const scenario_query *query, scenario_list *selected);

#endif
