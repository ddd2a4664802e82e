// Sums up the seeds of one hunt: which of them had the same finding, and which states they reached.
#ifndef RETICK_CLI_HUNT_LOG_H
#define RETICK_CLI_HUNT_LOG_H

#include "cli/json.h"
#include "run/outcome.h"

// All zero is empty.
typedef struct hunt_log {
    ARRAY_OF(struct finding_group) groups;
    outcome reached;
} hunt_log;

// True if the run has a finding of a kind that no run before it had.
bool hunt_log_add(hunt_log *log, const run_record *run);
void hunt_log_print(const hunt_log *log, FILE *out);
// Adds the counts of states to the members of a JSON object.
void hunt_log_add_reached(const hunt_log *log, json_t *reached);
void hunt_log_clear(hunt_log *log);

#endif
