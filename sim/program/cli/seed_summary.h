// Summarizes a game's randomized runs: which seeds had the same finding, and which states they
// reached.
#ifndef RETICK_CLI_SEED_SUMMARY_H
#define RETICK_CLI_SEED_SUMMARY_H

#include "cli/json_output.h"
#include "model/outcome.h"

// All zero is empty.
typedef struct seed_summary {
    ARRAY_OF(struct finding_group) groups;
    outcome reached;
} seed_summary;

// True if the run has a finding of a kind that no run before it had.
bool seed_summary_add(seed_summary *summary, const run_record *run);
void seed_summary_print(const seed_summary *summary, FILE *out);
// Adds the counts of states to the members of a JSON object.
void seed_summary_add_reached(const seed_summary *summary, json_t *reached);
void seed_summary_clear(seed_summary *summary);

#endif
