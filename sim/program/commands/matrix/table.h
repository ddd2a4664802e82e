// The summary of a matrix: a row for each target, and in JSON an entry for each of its matches.
#ifndef RETICK_COMMANDS_MATRIX_TABLE_H
#define RETICK_COMMANDS_MATRIX_TABLE_H

#include "cli/json_output.h"

// Adds a run that has its target to `cells`, a JSON array.
void table_add(json_t *cells, const run_record *run, uint64_t ticks);
// Whether some target other than the baseline passed or differed.
bool table_has_comparison(const json_t *cells, const char *baseline);
void table_print(const json_t *cells, const char *baseline);

#endif
